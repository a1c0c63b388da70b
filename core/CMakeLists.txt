# Two libraries, because loading libtorch takes a third of a second and parsing its headers far longer:
# zoo_base has everything that can do without it, and zoo_core the rest.

add_library(zoo_base SHARED
  base/clock.cpp base/companion.cpp base/environment.cpp base/error.cpp base/format.cpp base/ledger.cpp base/log.cpp
  base/progress_display.cpp base/random.cpp base/signals.cpp base/text.cpp base/unicode.cpp base/version.cpp
  checkpoint/checkpoint.cpp checkpoint/writer.cpp
  import/pickle.cpp
  io/aligned_lines.cpp io/checksum.cpp
  io/atomic.cpp io/byte_source.cpp io/cached_dataset.cpp io/csv_syntax.cpp io/files.cpp io/line_reader.cpp
  io/numbers.cpp io/plain_numbers.cpp io/record_cache.cpp io/spool.cpp io/table_layout.cpp io/table_reader.cpp
  io/outputs.cpp io/tfrecord.cpp
  memory/budget.cpp
  metrics/classification.cpp metrics/regression.cpp metrics/scores.cpp metrics/sequences.cpp
  model/inputs.cpp model/interfaces.cpp
  predict/formats.cpp predict/shard.cpp predict/turns.cpp
  text/edits.cpp text/pattern.cpp
  runtime/machine.cpp runtime/nvidia.cpp
  settings/builder.cpp settings/declarations.cpp settings/foreign_settings.cpp settings/layer.cpp
  settings/settings.cpp settings/value.cpp settings/yaml.cpp
  train/data.cpp train/health.cpp train/history.cpp train/holdout.cpp train/limits.cpp train/mixture.cpp train/progress.cpp
  train/run_folder.cpp train/sampler.cpp train/schedule.cpp train/summary.cpp train/tensorboard.cpp)
target_include_directories(zoo_base PUBLIC include ${PROJECT_SOURCE_DIR})
target_include_directories(zoo_base SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(zoo_base PRIVATE ZLIB_CONST ZOO_VERSION="${PROJECT_VERSION}")
target_link_libraries(zoo_base
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE Boost::headers FastFloat::fast_float hwy::hwy PkgConfig::nettle PkgConfig::pcre2 PkgConfig::utf8proc
          PkgConfig::xxhash spdlog::spdlog
          yaml-cpp::yaml-cpp ZLIB::ZLIB ${CMAKE_DL_LIBS})
zoo_highway_sources(io/plain_numbers.cpp)
add_library(zoo::base ALIAS zoo_base)

add_library(zoo_core SHARED
  check/conformance.cpp check/self_test.cpp
  checkpoint/safetensors.cpp
  import/download.cpp import/hub.cpp import/hub_environment.cpp import/import.cpp import/sources.cpp
  import/torch_file.cpp import/transfer.cpp
  io/png.cpp io/zip.cpp
  memory/allocator.cpp memory/mapped_weights.cpp memory/splitter.cpp
  metrics/losses.cpp metrics/scoreboard.cpp
  model/model.cpp model/open_model.cpp model/recipe.cpp model/resolve.cpp model/task.cpp
  predict/predict.cpp predict/saved.cpp predict/window.cpp
  runtime/back_ends.cpp runtime/device.cpp runtime/device_choice.cpp runtime/parallel.cpp runtime/ranks.cpp
  runtime/runtime.cpp
  text/byte_pairs.cpp text/vocabulary.cpp text/vocabulary_learner.cpp
  train/average.cpp train/evaluator.cpp train/exchange.cpp train/keeper.cpp train/learner.cpp train/loader.cpp
  train/optimizer.cpp train/replayer.cpp train/resume.cpp train/step_figures.cpp train/stored_data.cpp
  train/trainer.cpp train/training.cpp train/weights.cpp)
target_link_libraries(zoo_core
  PUBLIC zoo::base LibTorch::cpu
  PRIVATE PkgConfig::curl PkgConfig::minizip PkgConfig::nettle PkgConfig::png PkgConfig::sentencepiece
          Threads::Threads ${CMAKE_DL_LIBS})
zoo_use_torch_pch(zoo_core)
add_library(zoo::core ALIAS zoo_core)

# A sanitizer's own symbols are in the program.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(zoo_base PRIVATE LINKER:--no-undefined)
  target_link_options(zoo_core PRIVATE LINKER:--no-undefined)
endif()
