set(whisper ${PROJECT_SOURCE_DIR}/plugins/asr/whisper)
zoo_add_test(english SOURCES pretrained/english_test.cpp ${whisper}/english.cpp ${whisper}/numbers.cpp LIBRARIES zoo::base)
zoo_add_test(speech_text SOURCES speech_text_test.cpp ${whisper}/../text.cpp ${whisper}/../transcript.cpp
             LIBRARIES zoo::base ZLIB::ZLIB)
add_subdirectory(encoders)
