zoo_add_test(wav2vec2 SOURCES wav2vec2/backbone_test.cpp ${PROJECT_SOURCE_DIR}/plugins/asr/wav2vec2/backbone.cpp
             LIBRARIES zoo::core zoo_speech)
zoo_use_torch_pch(wav2vec2_test)

set(whisper ${PROJECT_SOURCE_DIR}/plugins/asr/whisper)
zoo_add_test(english SOURCES pretrained/english_test.cpp ${whisper}/english.cpp ${whisper}/numbers.cpp LIBRARIES zoo::base)
zoo_add_test(speech_text SOURCES speech_text_test.cpp ${whisper}/../text.cpp ${whisper}/../transcript.cpp
             LIBRARIES zoo::base ZLIB::ZLIB)
add_subdirectory(encoders)
