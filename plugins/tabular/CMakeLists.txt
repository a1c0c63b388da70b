zoo_add_plugin(tabular
  SOURCES cells/dates.cpp cells/notation.cpp cells/spelling.cpp cells/values.cpp
          insight/background.cpp insight/drift.cpp insight/leaks.cpp insight/row_hasher.cpp insight/sources.cpp
          insight/survey.cpp
          output/picture.cpp output/writer.cpp
          parquet/load.cpp
          table/layout.cpp table/packing.cpp table/parquet_source.cpp table/parsed_table.cpp
          table/part.cpp table/source.cpp table/totals.cpp
          demo.cpp encoder.cpp infer.cpp kinds.cpp profile.cpp row_reader.cpp scaling.cpp schema.cpp
          settings.cpp setup.cpp target.cpp
  TORCH_SOURCES groups/exposures.cpp groups/metrics.cpp groups/neutral_writer.cpp insight/shapley.cpp
                dataset.cpp explain.cpp given_predictions.cpp importer.cpp network.cpp outputs.cpp plugin.cpp
                predictor.cpp table_task.cpp task.cpp
  LIBRARIES zoo_tabnet ${CMAKE_DL_LIBS})

# A library of its own, so that Arrow is loaded only for Parquet.
if(ArrowParquet_FOUND)
  add_library(zoo_parquet MODULE parquet/arrow_cells.cpp parquet/arrow_reader.cpp)
  target_link_libraries(zoo_parquet PRIVATE zoo::base ArrowParquet::libraries)
  set_target_properties(zoo_parquet PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${ZOO_PLUGIN_DIR}/..)
  add_dependencies(zoo_plugin_tabular zoo_parquet)
endif()
