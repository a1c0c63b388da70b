add_library(zoo_transformer STATIC
  attention.cpp basic_layers.cpp cache_history.cpp decoder.cpp decoder_steps.cpp distance_bias.cpp embedding.cpp encoder.cpp
  encoder_decoder.cpp foreign_weights.cpp)
target_link_libraries(zoo_transformer PUBLIC zoo_ops zoo_search)
zoo_use_torch_pch(zoo_transformer)
