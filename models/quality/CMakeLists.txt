add_library(zoo_quality STATIC comet.cpp estimator.cpp expert.cpp)
target_link_libraries(zoo_quality PUBLIC zoo_transformer)
zoo_use_torch_pch(zoo_quality)
