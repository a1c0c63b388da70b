# Finds libtorch's CPU libraries and defines LibTorch::headers and LibTorch::cpu.
#
# libtorch's own package file is not used: in a CUDA build it requires the CUDA Toolkit and links
# libtorch_cuda, and a CPU run must need neither.

find_path(LibTorch_INCLUDE_DIR torch/csrc/api/include/torch/torch.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

if(EXISTS ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h)
  file(READ ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h version_header)
  string(REGEX MATCH "\"([0-9]+\\.[0-9]+\\.[0-9]+)" _ "${version_header}")
  set(LibTorch_VERSION ${CMAKE_MATCH_1})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR LibTorch_VERSION
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Run tools/dev build, or add libtorch's folder to CMAKE_PREFIX_PATH.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::cpu)
  add_library(LibTorch::headers INTERFACE IMPORTED)
  target_include_directories(LibTorch::headers INTERFACE
    ${LibTorch_INCLUDE_DIR} ${LibTorch_INCLUDE_DIR}/torch/csrc/api/include)
  # Clang 18 changed how some templates are mangled, and libtorch exports them under the old names.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18)
    target_compile_options(LibTorch::headers INTERFACE -fclang-abi-compat=17)
  endif()

  add_library(LibTorch::cpu INTERFACE IMPORTED)
  target_link_libraries(LibTorch::cpu INTERFACE
    LibTorch::headers ${LibTorch_CPU_LIBRARY} ${LibTorch_C10_LIBRARY})
endif()
