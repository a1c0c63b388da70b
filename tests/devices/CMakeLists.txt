add_executable(devices_test decoding_test.cpp graphs_test.cpp kernels_test.cpp learning_test.cpp main.cpp)
target_link_libraries(devices_test PRIVATE zoo_registry zoo_speech zoo_tabnet GTest::gmock)
# Beside the engine, so that it finds the same plugins.
set_target_properties(devices_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/zoo)
zoo_use_torch_pch(devices_test)
add_dependencies(devices_test product zoo_plugin_pretend)

add_test(NAME devices COMMAND devices_test pretend)
add_test(NAME devices.bf16 COMMAND devices_test pretend bf16)
add_test(NAME devices.fp16 COMMAND devices_test pretend fp16 --gtest_filter=-*.NoModel*)
set(pretend "ZOO_PLUGIN_PATH=${fixtures}/pretend;OMP_WAIT_POLICY=passive")
set_tests_properties(devices devices.bf16 devices.fp16 PROPERTIES ENVIRONMENT "${pretend}")

# A sanitizer loses track of the lanes' stacks.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME devices.lanes COMMAND devices_test pretend --gtest_filter=Kernels.*:Decoding.Each*)
  set_tests_properties(devices.lanes PROPERTIES ENVIRONMENT "${pretend};ZOO_PRETEND_LANES=1")
endif()
