zoo_add_plugin(asr
  SOURCES audio.cpp corpus.cpp demo.cpp metrics.cpp pauses.cpp text.cpp writer.cpp
  TORCH_SOURCES augmenter.cpp dataset.cpp features.cpp plugin.cpp predictor.cpp settings.cpp task.cpp
                transcriber.cpp
  LIBRARIES zoo_speech PkgConfig::sndfile PkgConfig::soxr)
