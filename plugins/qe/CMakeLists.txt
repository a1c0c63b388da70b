zoo_add_plugin(qe
  SOURCES counts.cpp demo.cpp flags.cpp given_estimates.cpp labels.cpp lexicon.cpp line.cpp metrics.cpp presets.cpp
          segment.cpp settings.cpp words.cpp
  TORCH_SOURCES batcher.cpp comet_import.cpp comet_task.cpp dataset.cpp estimator_task.cpp expert_task.cpp plugin.cpp
                predictor.cpp scoring_predictor.cpp scoring_task.cpp similarity.cpp subwords.cpp
  LIBRARIES zoo_quality yaml-cpp::yaml-cpp)
