add_library(zoo_teams STATIC launch.cpp operators.cpp)
target_link_libraries(zoo_teams PUBLIC zoo::core)
zoo_use_torch_pch(zoo_teams)
