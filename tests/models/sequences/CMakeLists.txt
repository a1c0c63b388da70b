zoo_add_test(sequences SOURCES ctc_test.cpp ops_test.cpp phrase_bias_test.cpp search_test.cpp LIBRARIES zoo_speech hwy::hwy)
zoo_use_torch_pch(sequences_test)
