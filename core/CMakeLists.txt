# Two libraries, because loading libtorch takes a third of a second and parsing its headers far longer:
# zoo_base has everything that can do without it, and zoo_core the rest.

add_library(zoo_base SHARED
  base/budget.cpp base/clock.cpp base/control_groups.cpp base/environment.cpp base/error.cpp base/format.cpp
  base/installation.cpp base/ledger.cpp base/log.cpp base/outputs.cpp base/progress_display.cpp base/random.cpp
  base/session.cpp base/start_up_pages.cpp base/text.cpp base/turns.cpp base/unicode.cpp base/version.cpp
  checkpoint/checkpoint.cpp checkpoint/writer.cpp
  device/machine.cpp device/nvidia.cpp
  import/hub_cache.cpp import/hub_environment.cpp import/pickle.cpp
  io/aligned_lines.cpp io/atomic.cpp io/byte_source.cpp io/cached_dataset.cpp io/checksum.cpp io/column_names.cpp
  io/byte_reader.cpp io/column_reader.cpp
  io/csv_syntax.cpp io/digest.cpp io/file_part.cpp io/files.cpp io/grid.cpp io/json_objects.cpp io/json_rows.cpp
  io/line_reader.cpp io/numbers.cpp io/plain_numbers.cpp io/record_cache.cpp io/spool.cpp io/table_kind.cpp
  io/table_layout.cpp io/table_reader.cpp io/tfrecord.cpp io/typed_rows.cpp
  metrics/classification.cpp metrics/regression.cpp metrics/scores.cpp metrics/sequences.cpp
  predict/framing.cpp predict/journal.cpp predict/line_formats.cpp predict/plain_items.cpp predict/recipe_hash.cpp
  predict/shard.cpp predict/source_folder.cpp predict/source_names.cpp predict/source_run.cpp predict/source_table.cpp
  recipe/defaults.cpp recipe/inputs.cpp recipe/interfaces.cpp
  records/batch.cpp records/describe.cpp records/formats.cpp records/text_sinks.cpp
  settings/assignments.cpp settings/builder.cpp settings/declarations.cpp settings/foreign_settings.cpp
  settings/settings.cpp settings/value.cpp settings/yaml.cpp
  store/artifact.cpp store/name.cpp store/pack.cpp store/parcel.cpp store/store.cpp
  text/display_width.cpp text/edits.cpp text/pattern.cpp
  train/data.cpp train/health.cpp train/history.cpp train/holdout.cpp train/limits.cpp train/mixture.cpp
  train/overlap.cpp train/progress.cpp train/run_folder.cpp train/sampler.cpp train/schedule.cpp train/summary.cpp
  train/tensorboard.cpp
  train/folds/folds.cpp train/folds/time_plan.cpp)
target_include_directories(zoo_base PUBLIC include ${PROJECT_SOURCE_DIR})
target_include_directories(zoo_base SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(zoo_base PRIVATE ZLIB_CONST ZOO_VERSION="${PROJECT_VERSION}")
target_link_libraries(zoo_base
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE Boost::headers FastFloat::fast_float hwy::hwy Iconv::Iconv PkgConfig::deflate PkgConfig::nettle
          PkgConfig::pcre2 PkgConfig::utf8proc PkgConfig::xxhash spdlog::spdlog
          yaml-cpp::yaml-cpp ZLIB::ZLIB ${CMAKE_DL_LIBS})
zoo_highway_sources(io/plain_numbers.cpp)
add_library(zoo::base ALIAS zoo_base)

add_library(zoo_core SHARED
  check/conformance.cpp check/self_test.cpp
  checkpoint/safetensors.cpp
  device/back_ends.cpp device/device.cpp device/device_choice.cpp device/generator.cpp device/graphs.cpp
  device/parallel.cpp device/ranks.cpp device/trial.cpp
  export/checkpoint.cpp export/hugging_face.cpp export/inverse.cpp export/new_folder.cpp
  import/download.cpp import/http.cpp import/hub.cpp import/import.cpp import/sources.cpp import/torch_file.cpp
  import/transfer.cpp
  io/png.cpp io/zip.cpp
  io/workbook/number_format.cpp io/workbook/part.cpp io/workbook/sheet.cpp io/workbook/stored_rows.cpp
  io/workbook/strings.cpp io/workbook/workbook.cpp io/workbook/xml.cpp
  memory/allocator.cpp memory/mapped_weights.cpp memory/splitter.cpp
  metrics/losses.cpp metrics/scoreboard.cpp
  model/lora.cpp model/members.cpp model/model.cpp model/open_model.cpp model/parent.cpp model/resolve.cpp
  model/upgrade.cpp model/weight_names.cpp
  oci/credentials.cpp oci/partial_blob.cpp oci/pull.cpp oci/push.cpp oci/repository.cpp oci/sightings.cpp
  predict/inference.cpp predict/other_model.cpp predict/pipeline.cpp predict/window.cpp
  recipe/recipe.cpp recipe/task.cpp recipe/text_encoder.cpp
  runtime/runtime.cpp
  text/sentencepiece_flag.cpp text/vocabulary.cpp text/vocabulary_extender.cpp text/vocabulary_learner.cpp
  text/tokenizer/added_tokens.cpp text/tokenizer/aligned_text.cpp text/tokenizer/byte_pairs.cpp
  text/tokenizer/character_map.cpp text/tokenizer/characters.cpp text/tokenizer/conversions.cpp
  text/tokenizer/decoders.cpp text/tokenizer/description.cpp text/tokenizer/finder.cpp text/tokenizer/models.cpp
  text/tokenizer/normalizers.cpp text/tokenizer/pipeline.cpp text/tokenizer/post_processors.cpp
  text/tokenizer/pre_tokenizers.cpp text/tokenizer/trie.cpp text/tokenizer/unigram.cpp text/tokenizer/word_piece.cpp
  train/average.cpp train/backprop.cpp train/checkpointer.cpp train/evaluator.cpp train/finish.cpp
  train/gradient_reducer.cpp train/learner.cpp train/loader.cpp train/optimizer.cpp train/piece_feeder.cpp
  train/profiler.cpp train/resume.cpp train/rounded_weights.cpp train/step_figures.cpp train/stored_data.cpp
  train/trainer.cpp train/training.cpp train/updater.cpp train/weights.cpp
  train/folds/contest.cpp train/folds/crew.cpp train/folds/cross_validation.cpp train/folds/fit.cpp
  train/folds/out_of_fold.cpp train/folds/scheduler.cpp train/folds/selection.cpp)
target_include_directories(zoo_core SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
set_source_files_properties(train/profiler.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${LibTorch_INCLUDE_DIR}/kineto")
target_link_libraries(zoo_core
  PUBLIC zoo::base LibTorch::cpu
  PRIVATE PkgConfig::curl PkgConfig::expat PkgConfig::minizip PkgConfig::nettle PkgConfig::pcre2
          PkgConfig::png PkgConfig::sentencepiece PkgConfig::utf8proc Threads::Threads ${CMAKE_DL_LIBS})
zoo_use_torch_pch(zoo_core)
add_library(zoo::core ALIAS zoo_core)

# A sanitizer's own symbols are in the program.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(zoo_base PRIVATE LINKER:--no-undefined)
  target_link_options(zoo_core PRIVATE LINKER:--no-undefined)
endif()

# Libraries of their own, so that Arrow is loaded only for Parquet and its own files.
if(ArrowParquet_FOUND)
  add_library(zoo_parquet MODULE io/arrow/arrow_cells.cpp io/arrow/arrow_reader.cpp io/arrow/ipc_reader.cpp)
  add_library(zoo_parquet_writer MODULE records/parquet_sink.cpp)
  foreach(companion zoo_parquet zoo_parquet_writer)
    target_link_libraries(${companion} PRIVATE zoo::base ArrowParquet::libraries)
    set_target_properties(${companion} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ZOO_PLUGIN_DIR}/..)
    add_dependencies(zoo_core ${companion})
  endforeach()
endif()
