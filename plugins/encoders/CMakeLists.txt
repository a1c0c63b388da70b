zoo_add_plugin(encoders SOURCES plugin.cpp TORCH_SOURCES bert.cpp LIBRARIES zoo_text)
