set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "MPI was not found, so zoo will train in one process only")
  return()
endif()

# Not MPI::MPI_CXX, whose flags may differ from the precompiled header's.
add_library(zoo_mpi_dependencies INTERFACE)
target_include_directories(zoo_mpi_dependencies SYSTEM INTERFACE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(zoo_mpi_dependencies INTERFACE ${MPI_CXX_COMPILE_DEFINITIONS})
list(FILTER MPI_CXX_LIBRARIES EXCLUDE REGEX "mpi_cxx")  # The C++ bindings are gone from newer MPIs.
target_link_libraries(zoo_mpi_dependencies INTERFACE ${MPI_CXX_LIBRARIES})

zoo_add_plugin(mpi SOURCES pulse.cpp TORCH_SOURCES plugin.cpp LIBRARIES zoo_mpi_dependencies)
