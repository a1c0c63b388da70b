zoo_add_plugin(asr
  SOURCES audio.cpp corpus.cpp demo.cpp metrics.cpp pauses.cpp routes.cpp spelling.cpp text.cpp whisper/english.cpp
          whisper/numbers.cpp writer.cpp
  TORCH_SOURCES augmenter.cpp dataset.cpp features.cpp plugin.cpp predictor.cpp settings.cpp task.cpp transcriber.cpp
                whisper/conventions.cpp whisper/importer.cpp whisper/transcriber.cpp
  LIBRARIES zoo_speech PkgConfig::sndfile PkgConfig::soxr ZLIB::ZLIB)
