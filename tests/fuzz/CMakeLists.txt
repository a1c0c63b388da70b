# Always compiled, so that they cannot rot.
file(GLOB speech_corpora ${PROJECT_SOURCE_DIR}/plugins/asr/corpus/*.cpp)
add_library(zoo_fuzz_targets OBJECT targets.cpp ${speech_corpora}
  ${PROJECT_SOURCE_DIR}/plugins/tabular/decisions/calibration.cpp
  ${PROJECT_SOURCE_DIR}/plugins/tabular/importer.cpp ${PROJECT_SOURCE_DIR}/plugins/tabular/schema.cpp)
target_link_libraries(zoo_fuzz_targets PUBLIC zoo_http zoo_registry)
zoo_use_torch_pch(zoo_fuzz_targets)
if(NOT ZOO_FUZZ)
  return()
endif()

foreach(target IN ITEMS zoo_base zoo_core zoo_http zoo_registry zoo_fuzz_targets)
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
add_executable(fuzzer)
target_link_libraries(fuzzer PRIVATE zoo_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
