add_library(zoo_search STATIC batched_search.cpp beam_search.cpp forced_steps.cpp phrase_bias.cpp shortlist.cpp
  step_model.cpp)
target_link_libraries(zoo_search PUBLIC zoo_ops)
zoo_use_torch_pch(zoo_search)
