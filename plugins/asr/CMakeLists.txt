zoo_add_plugin(asr
  SOURCES audio/byte_range.cpp audio/load.cpp audio/mixer.cpp audio/parts.cpp audio/reader.cpp audio/sndfile.cpp
          corpus/columns.cpp corpus/corpus.cpp corpus/folder.cpp corpus/kaldi.cpp corpus/rows.cpp
          whisper/english.cpp whisper/languages.cpp whisper/numbers.cpp wav2vec2/alphabet.cpp
          demo.cpp metrics.cpp pauses.cpp routes.cpp spelling.cpp text.cpp transcript.cpp writer.cpp
  TORCH_SOURCES
    assets.cpp augmenter.cpp dataset.cpp evaluation.cpp excerpt_reader.cpp family_spec.cpp features.cpp
    given_transcripts.cpp listening.cpp plugin.cpp predictor.cpp records.cpp settings.cpp task.cpp transcriber.cpp
    align/aligner.cpp align/given_text.cpp align/matching.cpp align/timing.cpp
    audio/settings.cpp
    corpus/transcripts.cpp
    live/agreement.cpp live/events.cpp live/feed.cpp live/live.cpp live/raw_audio.cpp live/reader.cpp
    live/settings.cpp live/writer.cpp
    output/cues.cpp output/nist.cpp output/phrase_table.cpp output/pieces.cpp output/recorder.cpp
    output/recording.cpp output/schedule.cpp output/settings.cpp output/sources.cpp output/subtitles.cpp
    output/text_grid.cpp output/transcript_writer.cpp
    speakers/channels.cpp speakers/crosstalk.cpp speakers/diarizer.cpp speakers/error_rate.cpp speakers/labeller.cpp
    speakers/pairing.cpp speakers/rttm.cpp speakers/scorer.cpp speakers/settings.cpp speakers/speakers.cpp
    speakers/turns.cpp speakers/voiceprints.cpp speakers/voices.cpp speakers/weights.cpp
    timed/nist.cpp timed/segments.cpp timed/subtitles.cpp timed/text_file.cpp timed/text_grid.cpp
    voice/detector.cpp voice/loudness.cpp voice/packed_window.cpp voice/pieces.cpp voice/probe.cpp
    voice/read_ahead.cpp voice/settings.cpp voice/shares.cpp voice/splitter.cpp voice/weights.cpp
    wav2vec2/backbone.cpp wav2vec2/importer.cpp wav2vec2/reading.cpp wav2vec2/task.cpp
    whisper/conventions.cpp whisper/exporter.cpp whisper/importer.cpp whisper/rechecker.cpp whisper/transcriber.cpp
    whisper/word_timer.cpp
    words/hot_word_bias.cpp words/hot_word_list.cpp words/lexicon.cpp words/word_times.cpp
    words/word_transcriber.cpp
  LIBRARIES zoo_speech PkgConfig::sndfile PkgConfig::soxr ZLIB::ZLIB ${CMAKE_DL_LIBS})

# These two embed their makers' weights.
set_source_files_properties(voice/weights.cpp PROPERTIES
  COMPILE_DEFINITIONS ZOO_SILERO_VAD="${SileroVad_WEIGHTS}" SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(speakers/weights.cpp PROPERTIES
  COMPILE_DEFINITIONS ZOO_RESEMBLYZER="${Resemblyzer_WEIGHTS}" SKIP_UNITY_BUILD_INCLUSION ON)

# A library of its own, so that FFmpeg and the hundred libraries that it needs are loaded only when they are used.
add_library(zoo_ffmpeg MODULE audio/demuxer.cpp audio/ffmpeg.cpp)
target_link_libraries(zoo_ffmpeg PRIVATE zoo::base PkgConfig::ffmpeg)
set_target_properties(zoo_ffmpeg PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ZOO_PLUGIN_DIR}/..)
add_dependencies(zoo_plugin_asr zoo_ffmpeg)
