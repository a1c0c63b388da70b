zoo_add_test(sequences SOURCES ops_test.cpp search_test.cpp LIBRARIES zoo_transformer hwy::hwy)
zoo_use_torch_pch(sequences_test)
