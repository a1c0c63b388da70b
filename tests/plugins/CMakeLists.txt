zoo_add_test(wav2vec2 SOURCES wav2vec2/backbone_test.cpp ${PROJECT_SOURCE_DIR}/plugins/asr/wav2vec2/backbone.cpp
             LIBRARIES zoo::core zoo_speech)
zoo_use_torch_pch(wav2vec2_test)

set(whisper ${PROJECT_SOURCE_DIR}/plugins/asr/whisper)
zoo_add_test(english SOURCES pretrained/english_test.cpp ${whisper}/english.cpp ${whisper}/numbers.cpp LIBRARIES zoo::base)
zoo_add_test(speech_text SOURCES speech_text_test.cpp ${whisper}/../text.cpp ${whisper}/../transcript.cpp
             LIBRARIES zoo::base ZLIB::ZLIB)
zoo_add_test(lexicon SOURCES speech/lexicon_test.cpp ${whisper}/../words/lexicon.cpp LIBRARIES zoo::core)
add_subdirectory(encoders)

set(voice ${PROJECT_SOURCE_DIR}/plugins/asr/voice)
zoo_add_test(voice SOURCES speech/voice_test.cpp ${voice}/detector.cpp ${voice}/loudness.cpp ${voice}/weights.cpp
             LIBRARIES zoo::core zoo_speech)
target_compile_definitions(voice_test PRIVATE ZOO_SILERO_VAD="${SileroVad_WEIGHTS}")

set(speakers ${PROJECT_SOURCE_DIR}/plugins/asr/speakers)
zoo_add_test(speakers SOURCES speech/speakers_test.cpp ${speakers}/diarizer.cpp ${speakers}/turns.cpp
                              ${speakers}/voices.cpp ${speakers}/weights.cpp
             LIBRARIES zoo::core zoo_speech)
target_compile_definitions(speakers_test PRIVATE ZOO_RESEMBLYZER="${Resemblyzer_WEIGHTS}")

set(output ${PROJECT_SOURCE_DIR}/plugins/asr/output)
add_executable(write_transcripts
  speech/write_transcripts.cpp ${output}/../text.cpp ${output}/../writer.cpp ${output}/cues.cpp ${output}/nist.cpp
  ${output}/phrase_table.cpp ${output}/pieces.cpp ${output}/recorder.cpp ${output}/recording.cpp ${output}/schedule.cpp
  ${output}/settings.cpp ${output}/subtitles.cpp ${output}/text_grid.cpp ${output}/transcript_writer.cpp)
target_link_libraries(write_transcripts PRIVATE zoo::base ZLIB::ZLIB)
set_target_properties(write_transcripts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${fixtures})
