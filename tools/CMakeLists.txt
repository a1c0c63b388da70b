# `zoo` answers --help and `zoo list` itself, and hands the rest to `zoo-engine`, which links libtorch.
add_library(zoo_command_line STATIC zoo/arguments.cpp zoo/commands.cpp zoo/list.cpp)
target_link_libraries(zoo_command_line PUBLIC zoo_discovery)

add_executable(zoo zoo/main.cpp)
target_link_libraries(zoo PRIVATE zoo_command_line)

# Apart, since Beast needs neither libtorch nor its precompiled header.
add_library(zoo_http STATIC
  serve/access.cpp serve/http_server.cpp serve/json_body.cpp serve/multipart.cpp serve/page.cpp serve/uploads.cpp)
target_link_libraries(zoo_http PUBLIC zoo::base PRIVATE Boost::headers PkgConfig::nettle Threads::Threads)

add_library(zoo_serve OBJECT serve/batcher.cpp serve/meters.cpp serve/service.cpp zoo/serve.cpp)
target_link_libraries(zoo_serve PUBLIC zoo::core zoo_http)
zoo_use_torch_pch(zoo_serve)

add_executable(zoo-engine
  report/chart.cpp report/page.cpp report/run.cpp report/views.cpp
  tune/planner.cpp tune/runner.cpp tune/search.cpp tune/space.cpp
  zoo/average.cpp zoo/check.cpp zoo/complete.cpp zoo/doctor.cpp zoo/engine.cpp zoo/eval.cpp zoo/explain.cpp
  zoo/export.cpp zoo/info.cpp zoo/job.cpp zoo/new_plugin.cpp zoo/options.cpp zoo/plugins.cpp zoo/predict.cpp
  zoo/report.cpp zoo/saved_model.cpp zoo/train.cpp zoo/training_request.cpp zoo/tune.cpp)
zoo_use_torch_pch(zoo-engine)
target_link_libraries(zoo-engine PRIVATE zoo_command_line zoo_registry zoo_serve)
set(private_dir ${PROJECT_BINARY_DIR}/lib/zoo)
set_target_properties(zoo-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_dir})

get_property(built_in_plugins GLOBAL PROPERTY ZOO_BUILT_IN_PLUGINS)
add_custom_command(OUTPUT ${private_dir}/listing.json
  COMMAND ${CMAKE_COMMAND} -E env --unset=ZOO_PLUGIN_PATH XDG_DATA_HOME=/nonexistent ZOO_CACHE_DIR=${private_dir}
          $<TARGET_FILE:zoo-engine> list > /dev/null
  DEPENDS zoo-engine ${built_in_plugins}
  COMMENT "Listing the built-in models")
add_custom_target(product ALL DEPENDS zoo ${private_dir}/listing.json)

file(GLOB_RECURSE shared_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS share/*)
foreach(file IN LISTS shared_files)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${file} COPYONLY)
endforeach()
