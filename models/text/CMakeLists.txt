add_library(zoo_text STATIC bert.cpp)
target_link_libraries(zoo_text PUBLIC zoo_transformer)
zoo_use_torch_pch(zoo_text)
