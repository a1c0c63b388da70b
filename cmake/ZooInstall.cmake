# What `cmake --install` and CPack put where. The components:
#   program     zoo, its families and the SDK, with libtorch, Arrow and LightGBM, which distributions lack
#   back_ends   CUDA and MPI. They keep using the libraries that they were built against, so no package has them.
#   system      all other libraries but glibc, for the tarball alone
# A wheel (SKBUILD) is the program with CUDA. It uses the wheels of libtorch and Arrow, and auditwheel adds the rest.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

set(runtime_folders lib lib/zoo/runtime)
if(SKBUILD)
  set(runtime_folders lib ../../torch/lib ../../pyarrow ../../nvidia/cu13/lib ../../nvidia/nccl/lib)
endif()

# install_relocatable(DESTINATION TARGET...)
function(install_relocatable destination)
  file(RELATIVE_PATH up /prefix/${destination} /prefix)
  list(TRANSFORM runtime_folders PREPEND $ORIGIN/${up})
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH "${runtime_folders}")
  foreach(target IN LISTS ARGN)
    # Unlike the newer kind of search path, this one also serves the libraries that bundled libraries need.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
  install(TARGETS ${ARGN} DESTINATION ${destination})
endfunction()

get_property(families GLOBAL PROPERTY ZOO_BUILT_IN_PLUGINS)
foreach(back_end IN ITEMS zoo_plugin_cuda zoo_plugin_mpi)
  if(TARGET ${back_end} AND NOT SKBUILD)
    list(REMOVE_ITEM families ${back_end})
    set_target_properties(${back_end} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${back_end} DESTINATION lib/zoo/plugins COMPONENT back_ends)
  endif()
endforeach()
set(helpers zoo-engine zoo_ffmpeg)
if(TARGET zoo_parquet)
  list(APPEND helpers zoo_parquet zoo_parquet_writer)
endif()
if(TARGET zoo_lightgbm)
  list(APPEND helpers zoo_lightgbm)
endif()
install_relocatable(bin zoo)
install_relocatable(lib zoo_base zoo_c zoo_core)
install_relocatable(lib/zoo ${helpers})
install_relocatable(lib/zoo/plugins ${families})
install(DIRECTORY tools/share/ DESTINATION share)
install(DIRECTORY docs DESTINATION share/doc/zoo)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/zoo)

if(NOT SKBUILD)
  set(binaries "")
  foreach(target IN LISTS helpers families ITEMS zoo)
    list(APPEND binaries $<TARGET_FILE:${target}>)
  endforeach()
  set(bundle "set(binaries \"${binaries}\")\ninclude(\"${CMAKE_CURRENT_LIST_DIR}/bundle.cmake\")")
  install(CODE "set(of_system OFF)\n${bundle}")
  install(CODE "set(of_system ON)\n${bundle}" COMPONENT system EXCLUDE_FROM_ALL)
  foreach(folder IN ITEMS ATen c10 caffe2 torch)
    install(DIRECTORY ${LibTorch_INCLUDE_DIR}/${folder} DESTINATION lib/zoo/include MESSAGE_NEVER)
  endforeach()
elseif(NOT TARGET zoo_plugin_cuda OR NOT TARGET zoo_parquet OR NOT TARGET zoo_lightgbm)
  message(FATAL_ERROR "A wheel must have the CUDA back end, Parquet and LightGBM.")
endif()

# The SDK. Its headers stand apart, so that they shadow no other libtorch's.
set(layers ops search tables teams transformer)
install(DIRECTORY core/include/ DESTINATION lib/zoo/include)
foreach(layer IN LISTS layers)
  install(TARGETS zoo_${layer} DESTINATION lib/zoo/layers)
  install(DIRECTORY models/${layer} DESTINATION lib/zoo/include/models FILES_MATCHING PATTERN *.h PATTERN *-inl.h EXCLUDE)
endforeach()
# The C interface.
install(DIRECTORY tools/c_api/include/ DESTINATION include)
configure_file(cmake/zoo.pc.in zoo.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/zoo.pc DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(zooConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/zooConfig.cmake cmake/ZooPlugin.cmake cmake/plugin.map ${PROJECT_BINARY_DIR}/zooConfigVersion.cmake
        DESTINATION lib/cmake/zoo)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME zoo)
set(CPACK_PACKAGE_FILE_NAME zoo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT modelzoo)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "One native command that trains, evaluates and runs models")
set(CPACK_PACKAGE_DESCRIPTION "For tables, translation, its quality, speech and variant calling, on the CPU.")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
include(CPack)
