add_library(zoo_transformer STATIC
  attention.cpp basic_layers.cpp cache_history.cpp decode_state.cpp decoder.cpp decoder_steps.cpp
  device_decode_state.cpp distance_bias.cpp embedding.cpp encoder.cpp encoder_decoder.cpp foreign_weights.cpp
  host_decode_state.cpp sinusoids.cpp)
target_link_libraries(zoo_transformer PUBLIC zoo_ops zoo_search)
zoo_use_torch_pch(zoo_transformer)
