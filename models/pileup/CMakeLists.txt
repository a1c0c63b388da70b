add_library(zoo_pileup STATIC inception_v3.cpp read_cnn.cpp)
target_link_libraries(zoo_pileup PUBLIC zoo_transformer)
zoo_use_torch_pch(zoo_pileup)
