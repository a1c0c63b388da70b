find_package(CUDAToolkit 12.6 QUIET)
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH torch_libraries)
find_library(LibTorch_CUDA_LIBRARY torch_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH)
find_library(LibTorch_C10_CUDA_LIBRARY c10_cuda PATHS ${torch_libraries} NO_DEFAULT_PATH)
if(NOT CUDAToolkit_FOUND OR NOT LibTorch_CUDA_LIBRARY)
  message(STATUS "The CUDA Toolkit or a CUDA build of libtorch was not found, so zoo will use the CPU only")
  return()
endif()
file(STRINGS ${LibTorch_C10_CUDA_LIBRARY} torch_runtime REGEX "^libcudart.*\\.so\\.[0-9]+$" LIMIT_COUNT 1)
if(NOT torch_runtime MATCHES "\\.${CUDAToolkit_VERSION_MAJOR}$")
  message(WARNING "libtorch uses ${torch_runtime} and the Toolkit is ${CUDAToolkit_VERSION}, so zoo will use the CPU only")
  return()
endif()

# The wheel's NCCL first, since that is the one that libtorch loads.
set(wheel_nccl ${torch_libraries}/../../nvidia/nccl)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${wheel_nccl}/include ${CUDAToolkit_INCLUDE_DIRS})
find_library(NCCL_LIBRARY NAMES libnccl.so.2 nccl HINTS ${wheel_nccl}/lib ${CUDAToolkit_LIBRARY_DIR})
if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
  message(WARNING "NCCL was not found, so zoo will use the CPU only. The torch wheel's dependencies include it.")
  return()
endif()

# By hand: as a language of the project, CUDA would get the C++ compiler's flags, and clang-tidy its commands.
add_custom_command(OUTPUT launcher.o
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=all-major --expt-relaxed-constexpr -Xcompiler=-fPIC
          -I${PROJECT_SOURCE_DIR} -isystem ${LibTorch_INCLUDE_DIR} -MD -MF launcher.d
          -c ${CMAKE_CURRENT_SOURCE_DIR}/launcher.cu -o launcher.o
  DEPENDS launcher.cu DEPFILE launcher.d COMMENT "Building the CUDA kernels")

add_library(zoo_cuda_dependencies INTERFACE)
target_include_directories(zoo_cuda_dependencies SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
target_link_libraries(zoo_cuda_dependencies INTERFACE
  ${LibTorch_CUDA_LIBRARY} ${LibTorch_C10_CUDA_LIBRARY} CUDA::cudart ${NCCL_LIBRARY} ${CMAKE_DL_LIBS})

zoo_add_plugin(cuda
  SOURCES gauge.cpp ${CMAKE_CURRENT_BINARY_DIR}/launcher.o
  TORCH_SOURCES attention.cpp graph.cpp nccl_ranks.cpp plugin.cpp ranges.cpp
  LIBRARIES zoo_cuda_dependencies)
target_compile_definitions(zoo_plugin_cuda_torch PRIVATE
  ZOO_CUDA_VERSION="${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
target_link_options(zoo_plugin_cuda PRIVATE LINKER:--no-undefined)
