find_package(GTest REQUIRED)
set(ZOO_TEST_PYTHON "" CACHE FILEPATH "A Python with tools/scripts/requirements.txt, for the end-to-end tests")
set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)

function(zoo_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

zoo_add_subdirectories()

# The end-to-end tests drive the real binary, and compare it with scikit-learn, SciPy and TensorBoard.
if(NOT ZOO_TEST_PYTHON)
  message(STATUS "ZOO_TEST_PYTHON is not set, so the end-to-end tests are left out")
  return()
endif()
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  add_test(NAME e2e_${name} COMMAND ${ZOO_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Skips show as such, by name. Two tests run at once, so idle threads must not spin.
  set_tests_properties(e2e_${name} PROPERTIES
    ENVIRONMENT "ZOO_BUILD_DIR=${PROJECT_BINARY_DIR};OMP_WAIT_POLICY=passive"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
    TIMEOUT 900)
endforeach()
