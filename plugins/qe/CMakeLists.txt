zoo_add_plugin(qe
  SOURCES counts.cpp demo.cpp given_estimates.cpp labels.cpp lexicon.cpp metrics.cpp segment.cpp settings.cpp words.cpp
  TORCH_SOURCES batcher.cpp dataset.cpp estimator_task.cpp expert_task.cpp plugin.cpp predictor.cpp
  LIBRARIES zoo_quality)
