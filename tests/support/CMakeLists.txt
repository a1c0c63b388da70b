add_library(zoo_toy OBJECT toy_family.cpp)
target_link_libraries(zoo_toy PUBLIC zoo::core)
zoo_use_torch_pch(zoo_toy)

zoo_add_plugin(toy SOURCES toy_plugin.cpp LIBRARIES zoo_toy DIRECTORY ${fixtures}/toy)
