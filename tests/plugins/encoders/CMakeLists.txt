zoo_add_plugin(probe TORCH_SOURCES probe_plugin.cpp DIRECTORY ${fixtures}/probe)
