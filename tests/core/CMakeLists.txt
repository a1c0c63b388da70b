zoo_add_test(base
  SOURCES files_test.cpp holdout_test.cpp metrics_test.cpp readers_test.cpp sampler_test.cpp schedule_test.cpp settings_test.cpp
  LIBRARIES zoo::base)

zoo_add_test(core SOURCES allocator_test.cpp learner_test.cpp parallel_test.cpp properties_test.cpp session_test.cpp
  LIBRARIES zoo_toy)
zoo_use_torch_pch(core_test)
