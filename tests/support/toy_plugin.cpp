#include "tests/support/toy_family.h"
#include "zoo/plugin.h"

ZOO_PLUGIN("toy", "1", registrar) {
  registrar.add(zoo::testing::make_toy_family());
  const zoo::SettingValues values{{"trainer.batch_tokens", "400"}, {"optimizer.lr", "0.01"}};
  registrar.add(zoo::Preset{"toy.sound", "A tagger of digits", values});
  for (const std::string fault : {"detached", "unsaved_buffer", "unseeded", "padding_leak"}) {
    zoo::Preset preset{"toy." + fault, "Sabotaged", values};
    preset.values["model.fault"] = fault;
    registrar.add(preset);
  }
}
