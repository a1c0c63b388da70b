cmake_minimum_required(VERSION 3.25)
project(modelzoo VERSION 0.2.0 LANGUAGES CXX)

option(ZOO_BUILD_TESTS "Build the tests" ON)
option(ZOO_FUZZ "Build the libFuzzer targets; it needs the sanitize preset" OFF)
option(ZOO_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(ZooSettings)
include(ZooDependencies)
include(ZooTargets)

add_subdirectory(core)
add_subdirectory(registry)
add_subdirectory(models)
add_subdirectory(plugins)
add_subdirectory(tools)
include(ZooInstall)

if(ZOO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
