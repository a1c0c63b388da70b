add_library(zoo_toy OBJECT toy_family.cpp)
target_link_libraries(zoo_toy PUBLIC zoo::core)
zoo_use_torch_pch(zoo_toy)

zoo_add_plugin(toy SOURCES toy_plugin.cpp LIBRARIES zoo_toy DIRECTORY ${fixtures}/toy)
zoo_add_plugin(pretend
  TORCH_SOURCES pretend/lanes.cpp pretend/memory.cpp pretend/operators.cpp pretend/plugin.cpp pretend/tape.cpp
  LIBRARIES zoo_teams DIRECTORY ${fixtures}/pretend)

add_library(zoo_fake_driver SHARED fake_driver.cpp)
set_target_properties(zoo_fake_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${fixtures}/driver)
