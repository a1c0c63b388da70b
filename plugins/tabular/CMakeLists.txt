zoo_add_plugin(tabular
  SOURCES cells/dates.cpp cells/ngrams.cpp cells/notation.cpp cells/spelling.cpp cells/values.cpp
          decisions/calibration.cpp decisions/conformal.cpp decisions/decisions.cpp decisions/error_scale.cpp
          decisions/request.cpp decisions/temperature.cpp decisions/threshold.cpp
          insight/background.cpp insight/drift.cpp insight/leaks.cpp insight/row_hasher.cpp insight/sources.cpp
          insight/survey.cpp
          onnx/answers.cpp onnx/categories.cpp onnx/export.cpp onnx/features.cpp onnx/graph.cpp
          onnx/operators.cpp
          output/picture.cpp output/writer.cpp
          table/columnar_source.cpp table/layout.cpp table/packing.cpp table/parsed_table.cpp table/part.cpp
          table/source.cpp table/totals.cpp
          trees/target_scores.cpp
          demo.cpp encoder.cpp free_text.cpp infer.cpp kinds.cpp levels.cpp pinball.cpp portfolio.cpp presets.cpp
          profile.cpp row_reader.cpp scaling.cpp schema.cpp settings.cpp settings_checks.cpp setup.cpp target.cpp
  TORCH_SOURCES decisions/held_out.cpp decisions/out_of_fold.cpp
                groups/exposures.cpp groups/metrics.cpp groups/neutral_writer.cpp
                insight/shapley.cpp
                networks/feature_parts.cpp networks/plain_networks.cpp networks/tab_network.cpp
                onnx/layers.cpp
                trees/boosted_trees.cpp trees/booster.cpp trees/tree_inputs.cpp
                dataset.cpp effects.cpp explain.cpp given_predictions.cpp importer.cpp objective.cpp outputs.cpp
                plugin.cpp predictor.cpp table_task.cpp task.cpp
  LIBRARIES zoo_tabnet ${CMAKE_DL_LIBS})
target_include_directories(zoo_plugin_tabular SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

if(LightGBM_FOUND)
  add_library(zoo_lightgbm MODULE trees/lightgbm.cpp)
  target_include_directories(zoo_lightgbm PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(zoo_lightgbm PRIVATE LightGBM::library)
  set_target_properties(zoo_lightgbm PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ZOO_PLUGIN_DIR}/..)
  add_dependencies(zoo_plugin_tabular zoo_lightgbm)
endif()
