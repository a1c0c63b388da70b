# `zoo` answers --help and `zoo list` itself, and hands the rest to `zoo-engine`, which links libtorch.
add_library(zoo_command_line STATIC zoo/arguments.cpp zoo/commands.cpp zoo/list.cpp)
target_link_libraries(zoo_command_line PUBLIC zoo_discovery)

add_executable(zoo zoo/main.cpp)
target_link_libraries(zoo PRIVATE zoo_command_line)

# Apart, since Beast needs neither libtorch nor its precompiled header.
add_library(zoo_http STATIC
  serve/access.cpp serve/downloads.cpp serve/http_server.cpp serve/json_body.cpp serve/multipart.cpp serve/page.cpp
  serve/uploads.cpp)
target_link_libraries(zoo_http PUBLIC zoo::base PRIVATE Boost::headers PkgConfig::nettle Threads::Threads)

# The use cases, which the command, the server and the C interface share.
add_library(zoo_api STATIC
  api/describe.cpp api/evaluate.cpp api/foreign_config.cpp api/models.cpp api/predict_files.cpp api/predict_rows.cpp api/runtime.cpp
  api/train.cpp api/training_choice.cpp api/uploads.cpp api/workload.cpp
  api/tune/planner.cpp api/tune/runner.cpp api/tune/search.cpp api/tune/space.cpp api/tune/tune.cpp)
target_link_libraries(zoo_api PUBLIC zoo_registry)
zoo_use_torch_pch(zoo_api)

add_library(zoo_c SHARED
  c_api/arrow_export.cpp c_api/arrow_import.cpp c_api/c_api.cpp c_api/metric.cpp c_api/options.cpp)
target_include_directories(zoo_c PUBLIC c_api/include)
target_link_libraries(zoo_c PRIVATE zoo_api)
# Plugins are never unloaded, and neither is what they point into.
target_link_options(zoo_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c_api/exports.map LINKER:-z,nodelete)
set_target_properties(zoo_c PROPERTIES OUTPUT_NAME zoo SOVERSION 1)
zoo_use_torch_pch(zoo_c)

add_library(zoo_serve OBJECT
  serve/batcher.cpp serve/libre_translate.cpp serve/meters.cpp serve/openapi.cpp serve/served_model.cpp serve/service.cpp zoo/serve.cpp
  zoo/serve_models.cpp)
target_link_libraries(zoo_serve PUBLIC zoo_api zoo_http)
zoo_use_torch_pch(zoo_serve)

add_executable(zoo-engine
  report/axis.cpp report/card.cpp report/chart.cpp report/comparison.cpp report/diagnostics.cpp report/html.cpp
  report/markdown.cpp report/outcomes.cpp report/page.cpp report/run.cpp report/trials.cpp report/validation.cpp
  report/views.cpp
  zoo/average.cpp zoo/card.cpp zoo/check.cpp zoo/compare.cpp zoo/complete.cpp zoo/doctor.cpp zoo/engine.cpp
  zoo/eval.cpp zoo/explain.cpp zoo/file_settings.cpp
  zoo/export.cpp zoo/info.cpp zoo/job.cpp zoo/new_plugin.cpp zoo/options.cpp zoo/plugins.cpp zoo/predict.cpp
  zoo/prepare.cpp zoo/report.cpp zoo/requests.cpp zoo/sharing.cpp zoo/signals.cpp zoo/train.cpp zoo/tune.cpp)
zoo_use_torch_pch(zoo-engine)
target_link_libraries(zoo-engine PRIVATE zoo_command_line zoo_serve zoo_api)

set(private_dir ${PROJECT_BINARY_DIR}/lib/zoo)
set_target_properties(zoo-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_dir})

get_property(built_in_plugins GLOBAL PROPERTY ZOO_BUILT_IN_PLUGINS)
add_custom_command(OUTPUT ${private_dir}/listing.json
  COMMAND ${CMAKE_COMMAND} -E env --unset=ZOO_PLUGIN_PATH XDG_DATA_HOME=/nonexistent ZOO_CACHE_DIR=${private_dir}
          $<TARGET_FILE:zoo-engine> list > /dev/null
  DEPENDS zoo-engine ${built_in_plugins}
  COMMENT "Listing the built-in models")
add_custom_target(product ALL DEPENDS zoo zoo_c ${private_dir}/listing.json)

file(GLOB_RECURSE shared_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS share/*)
foreach(file IN LISTS shared_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${file} COPYONLY)
endforeach()
