zoo_add_plugin(nmt
  SOURCES demo.cpp import/opennmt.cpp import/opennmt_training.cpp import/wizard.cpp metrics/bleu.cpp metrics/chrf.cpp
          metrics/ter.cpp pairs.cpp parallel_text.cpp segments.cpp settings.cpp vocabularies.cpp
  TORCH_SOURCES dataset.cpp plugin.cpp predictor.cpp task.cpp translator.cpp
  LIBRARIES zoo_transformer)
