# Always compiled and linked, so that they cannot rot.
set(asr ${PROJECT_SOURCE_DIR}/plugins/asr)
file(GLOB speech_corpora ${asr}/corpus/*.cpp ${asr}/timed/*.cpp)
add_library(zoo_fuzz_targets OBJECT targets.cpp ${speech_corpora}
  ${asr}/audio/byte_range.cpp ${asr}/audio/parts.cpp ${asr}/text.cpp
  ${PROJECT_SOURCE_DIR}/plugins/tabular/decisions/calibration.cpp
  ${PROJECT_SOURCE_DIR}/plugins/tabular/importer.cpp ${PROJECT_SOURCE_DIR}/plugins/tabular/schema.cpp)
target_link_libraries(zoo_fuzz_targets PUBLIC zoo_http zoo_registry ZLIB::ZLIB)
zoo_use_torch_pch(zoo_fuzz_targets)
if(NOT ZOO_FUZZ)
  add_library(zoo_fuzz_linked MODULE)
  target_link_libraries(zoo_fuzz_linked PRIVATE zoo_fuzz_targets)
  target_link_options(zoo_fuzz_linked PRIVATE LINKER:--no-undefined)
  return()
endif()

foreach(target IN ITEMS zoo_base zoo_core zoo_http zoo_registry zoo_fuzz_targets)
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
add_executable(fuzzer)
target_link_libraries(fuzzer PRIVATE zoo_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
