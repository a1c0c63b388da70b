zoo_add_plugin(nmt
  SOURCES alphabet.cpp conventions.cpp demo.cpp generation.cpp given_translations.cpp
          import/opennmt.cpp import/opennmt_training.cpp import/wizard.cpp
          metrics/bleu.cpp metrics/chrf.cpp metrics/ter.cpp pairs.cpp parallel_text.cpp passage.cpp placeholders.cpp
          prefix.cpp pretrained/generation_config.cpp pretrained/presets.cpp pretrained/tokenizer_files.cpp
          routes.cpp segments.cpp settings.cpp stand_ins.cpp translation.cpp unspellable.cpp vocabularies.cpp
  TORCH_SOURCES dataset.cpp plugin.cpp predictor.cpp pretrained/bart.cpp pretrained/marian.cpp pretrained/t5.cpp
                task.cpp translator.cpp
  LIBRARIES zoo_transformer)
