add_executable(devices_test kernels_test.cpp learning_test.cpp main.cpp)
target_link_libraries(devices_test PRIVATE zoo_registry zoo_speech zoo_tabnet GTest::gmock)
# Beside the engine, so that it finds the same plugins.
set_target_properties(devices_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/zoo)
zoo_use_torch_pch(devices_test)
add_dependencies(devices_test product zoo_plugin_pretend)

add_test(NAME devices COMMAND devices_test pretend)
set_tests_properties(devices PROPERTIES ENVIRONMENT "ZOO_PLUGIN_PATH=${fixtures}/pretend;OMP_WAIT_POLICY=passive")
