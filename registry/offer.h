#pragma once

#include <filesystem>
#include <vector>

#include "core/recipe/recipe.h"
#include "zoo/plugin.h"

namespace zoo {

/// What one plugin registered, held apart until all of it is accepted.
class Offer : public Registrar {
 public:
  /// Loads the library for good and calls its entry point. This runs the plugin's code.
  Offer(const std::filesystem::path& file, const PluginStamp& stamp);

  void add(std::unique_ptr<Family> family) override;
  void add(Preset preset) override;
  void add(MetricSpec metric) override;
  void add(Loss loss) override;
  void add(Importer importer) override;
  void add(BackboneKind backbone) override;
  void add(TokenizerKind tokenizer) override;

  /// "model tabular.tabnet", "metric auc": everything that must be unique.
  std::vector<std::string> names() const;

  std::vector<FamilyEntry> families;
  std::vector<Preset> presets;
  Extensions extensions;
};

/// Throws unless the name is of letters, digits and a few signs, and so safe in a command and as a file's.
void require_name(const char* kind, const std::string& name);

std::vector<std::string> names_of(const Extensions& extensions);

/// The part of a model's name before the first dot.
std::string family_of(const std::string& model_name);

}  // namespace zoo
