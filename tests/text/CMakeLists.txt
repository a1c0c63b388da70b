add_executable(tokenize tokenize.cpp)
target_link_libraries(tokenize PRIVATE zoo::core)
set_target_properties(tokenize PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
