add_library(zoo_speech STATIC
  attention_alignment.cpp conformer.cpp ctc.cpp ctc_alignment.cpp grouped_convolution.cpp listener.cpp log_mel.cpp
  recogniser.cpp speaker_encoder.cpp speller.cpp subsampler.cpp voice_network.cpp wav2vec2.cpp wave_encoder.cpp
  whisper_encoder.cpp whisper_search.cpp)
target_link_libraries(zoo_speech PUBLIC zoo_transformer)
zoo_use_torch_pch(zoo_speech)
