add_library(zoo_tables STATIC bags.cpp embedder.cpp forest.cpp piecewise.cpp realmlp.cpp tabm.cpp)
target_link_libraries(zoo_tables PUBLIC zoo_ops)
zoo_use_torch_pch(zoo_tables)
