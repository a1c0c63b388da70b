zoo_add_plugin(tabular
  SOURCES demo.cpp encoder.cpp infer.cpp profile.cpp scan.cpp schema.cpp settings.cpp target.cpp writer.cpp
  TORCH_SOURCES dataset.cpp plugin.cpp predictor.cpp task.cpp
  LIBRARIES zoo_tabnet)
