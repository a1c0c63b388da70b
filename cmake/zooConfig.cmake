# find_package(zoo) gives zoo_add_plugin() and three targets:
#   zoo::c        the C interface
#   zoo::core     the SDK, with the libtorch that this zoo runs on
#   zoo::layers   models/ops, models/transformer, models/search and models/tables

include(${CMAKE_CURRENT_LIST_DIR}/ZooPlugin.cmake)
if(TARGET zoo::core)
  return()
endif()
get_filename_component(zoo_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)

add_library(zoo::c SHARED IMPORTED)
set_target_properties(zoo::c PROPERTIES
  IMPORTED_LOCATION ${zoo_PREFIX}/lib/libzoo.so.1 INTERFACE_INCLUDE_DIRECTORIES ${zoo_PREFIX}/include)

add_library(zoo::core INTERFACE IMPORTED)
target_compile_features(zoo::core INTERFACE cxx_std_20)
target_include_directories(zoo::core INTERFACE
  ${zoo_PREFIX}/lib/zoo/include ${zoo_PREFIX}/lib/zoo/include/torch/csrc/api/include)
target_link_libraries(zoo::core INTERFACE ${zoo_PREFIX}/lib/libzoo_core.so ${zoo_PREFIX}/lib/libzoo_base.so
  ${zoo_PREFIX}/lib/zoo/runtime/libtorch_cpu.so ${zoo_PREFIX}/lib/zoo/runtime/libc10.so)
# Clang 18 changed how some templates are mangled, and libtorch exports them under the old names.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18)
  target_compile_options(zoo::core INTERFACE -fclang-abi-compat=17)
endif()

# Their kernels also call Highway, which the host has loaded before any plugin.
add_library(zoo::layers INTERFACE IMPORTED)
foreach(zoo_layer IN ITEMS transformer tables search ops teams)
  target_link_libraries(zoo::layers INTERFACE ${zoo_PREFIX}/lib/zoo/layers/libzoo_${zoo_layer}.a)
endforeach()
target_link_libraries(zoo::layers INTERFACE zoo::core)
