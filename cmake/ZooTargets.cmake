# Helpers that define the project's targets.

# Parsing libtorch's headers costs more than compiling our code, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/torch_pch.cpp CONTENT "")
add_library(zoo_torch_pch OBJECT ${PROJECT_BINARY_DIR}/torch_pch.cpp)
target_link_libraries(zoo_torch_pch PRIVATE LibTorch::headers)
target_precompile_headers(zoo_torch_pch PRIVATE
  <ATen/ATen.h> <torch/autograd.h> <torch/nn/module.h> <torch/nn/pimpl.h> <torch/utils.h>
  <any> <filesystem> <span>)
# A precompiled header holds absolute paths, so a cached one would be wrong in another checkout.
set_target_properties(zoo_torch_pch PROPERTIES CXX_COMPILER_LAUNCHER "")

function(zoo_use_torch_pch target)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM zoo_torch_pch)
  endif()
endfunction()

# For files that Highway compiles once per instruction set. Scalable vectors cannot be kept in arrays, so those
# processors use NEON or plain code.
function(zoo_highway_sources)
  set(disabled "HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${disabled})" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# zoo_add_plugin(NAME SOURCES file... [TORCH_SOURCES file...] [LIBRARIES target...] [DIRECTORY dir])
#
# Builds NAME.so. TORCH_SOURCES are those that include libtorch; they get the precompiled header.
function(zoo_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY" "SOURCES;TORCH_SOURCES;LIBRARIES")
  if(NOT arg_DIRECTORY)
    set(arg_DIRECTORY ${ZOO_PLUGIN_DIR})
  endif()

  set(target zoo_plugin_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE zoo::core ${arg_LIBRARIES})
  # Only the entry point is exported, so that no plugin's symbols shadow another's.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${arg_DIRECTORY})

  if(arg_TORCH_SOURCES)
    add_library(${target}_torch OBJECT ${arg_TORCH_SOURCES})
    target_link_libraries(${target}_torch PRIVATE zoo::core ${arg_LIBRARIES})
    zoo_use_torch_pch(${target}_torch)
    target_link_libraries(${target} PRIVATE ${target}_torch)
  endif()

  if(arg_DIRECTORY STREQUAL ZOO_PLUGIN_DIR)
    set_property(GLOBAL APPEND PROPERTY ZOO_BUILT_IN_PLUGINS ${target})
  endif()
endfunction()

# Adds every folder below this one that has a CMakeLists.txt, so a new one changes no other file.
macro(zoo_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endmacro()
