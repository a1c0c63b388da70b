#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/settings/declarations.h"
#include "zoo/components.h"
#include "zoo/family.h"
#include "zoo/importer.h"
#include "zoo/metric.h"

namespace zoo {

struct FamilyEntry {
  std::unique_ptr<Family> family;
  FamilySpec spec;
  std::string plugin;
  std::string plugin_version;
};

struct ShippedModel {
  const FamilyEntry* family;
  const Preset* preset;
  const ShippedWeights* weights;
};

/// The metrics, losses and trained models that settings can name: the built-in ones and every plugin's.
struct Extensions {
  std::vector<MetricSpec> metrics;
  std::vector<Loss> losses;
  std::vector<Importer> importers;
  std::map<std::string, ShippedModel> shipped;
  std::map<std::string, std::string> pretrained;  ///< The `trainer.init_from` of the presets that have one.
  std::map<std::string, const FamilyEntry*> families;
  Components components;

  bool names_model(const std::string& name) const {
    return shipped.contains(name) || pretrained.contains(name);
  }

  /// These throw an InputError with suggestions.
  const MetricSpec& metric(const std::string& name) const;
  const Loss& loss(const std::string& name) const;
};

/// The metrics and losses of the host itself.
Extensions built_in_extensions();

/// A family with its settings resolved: everything that is known of a model before any data is read.
struct Recipe {
  std::string name;
  const FamilyEntry* family = nullptr;
  const Extensions* extensions = nullptr;
  Settings settings;

  Context context() const;
};

}  // namespace zoo
