zoo_add_plugin(asr
  SOURCES audio/byte_range.cpp audio/load.cpp audio/mixer.cpp audio/parts.cpp audio/reader.cpp audio/sndfile.cpp
          corpus/columns.cpp corpus/corpus.cpp corpus/folder.cpp corpus/kaldi.cpp corpus/rows.cpp
          whisper/english.cpp whisper/languages.cpp whisper/numbers.cpp wav2vec2/alphabet.cpp
          demo.cpp metrics.cpp pauses.cpp routes.cpp spelling.cpp text.cpp transcript.cpp writer.cpp
  TORCH_SOURCES whisper/exporter.cpp
                whisper/conventions.cpp whisper/importer.cpp whisper/rechecker.cpp whisper/transcriber.cpp
                augmenter.cpp dataset.cpp features.cpp given_transcripts.cpp listening.cpp plugin.cpp predictor.cpp
                assets.cpp evaluation.cpp records.cpp settings.cpp task.cpp transcriber.cpp
                wav2vec2/backbone.cpp wav2vec2/importer.cpp wav2vec2/reading.cpp wav2vec2/task.cpp
  LIBRARIES zoo_speech PkgConfig::sndfile PkgConfig::soxr ZLIB::ZLIB ${CMAKE_DL_LIBS})

# A library of its own, so that FFmpeg and the hundred libraries that it needs are loaded only when they are used.
add_library(zoo_ffmpeg MODULE audio/demuxer.cpp audio/ffmpeg.cpp)
target_link_libraries(zoo_ffmpeg PRIVATE zoo::base PkgConfig::ffmpeg)
set_target_properties(zoo_ffmpeg PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ZOO_PLUGIN_DIR}/..)
add_dependencies(zoo_plugin_asr zoo_ffmpeg)
