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

set(zoo_torch_headers ${zoo_PREFIX}/lib/zoo/include)
set(zoo_torch_libraries ${zoo_PREFIX}/lib/zoo/runtime)
if(NOT EXISTS ${zoo_torch_libraries})
  # This zoo came in a wheel, and runs on torch's.
  find_path(zoo_TORCH lib/libtorch_cpu.so HINTS ${zoo_PREFIX}/../../torch)
  if(NOT zoo_TORCH)
    message(FATAL_ERROR "torch is not installed beside modelzoo. Name its folder with -Dzoo_TORCH=.")
  endif()
  set(zoo_torch_headers ${zoo_TORCH}/include)
  set(zoo_torch_libraries ${zoo_TORCH}/lib)
endif()

add_library(zoo::core INTERFACE IMPORTED)
target_compile_features(zoo::core INTERFACE cxx_std_20)
target_include_directories(zoo::core INTERFACE
  ${zoo_PREFIX}/lib/zoo/include ${zoo_torch_headers} ${zoo_torch_headers}/torch/csrc/api/include)
target_link_libraries(zoo::core INTERFACE ${zoo_PREFIX}/lib/libzoo_core.so ${zoo_PREFIX}/lib/libzoo_base.so
  ${zoo_torch_libraries}/libtorch_cpu.so ${zoo_torch_libraries}/libc10.so)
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
