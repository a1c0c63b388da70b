#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"
#include "registry/listing.h"

namespace zoo {

class Offer;
struct Manifest;
class PresetFile;

/// One file that was found.
struct PluginReport {
  std::filesystem::path file;
  std::string name;  ///< That of its stamp or its preset, if it has one.
  std::string version;
  std::string refusal;       ///< Empty if it is accepted.
  bool is_back_end = false;  ///< If so, it is not loaded until it is wanted.
  std::vector<std::string> provides;
  bool is_unrelated =
      false;  ///< YAML that does not claim to be a preset. It has a refusal, but is no mistake.
};

/// Every name that the plugins registered.
class Catalogue {
 public:
  /// Vets and loads the files; a bad one never hides the others, and of two with one name the earlier wins.
  /// Libraries come before YAML files. It offers the back ends among them to the runtime. With `tries_first`
  /// a forked child loads each before this process does, so no other thread may have started.
  Catalogue(const std::vector<std::filesystem::path>& files, bool tries_first);
  ~Catalogue();

  const std::vector<PluginReport>& plugins() const { return _reports; }
  std::size_t refused_count() const;
  const Extensions& extensions() const { return _extensions; }

  std::vector<const FamilyEntry*> families() const;

  /// By name.
  std::vector<ListedModel> listing() const;
  /// The same, with the families' tasks.
  Listing whole_listing() const;

  const Preset* find_preset(const std::string& name) const;
  /// Throws an InputError with suggestions.
  const Preset& preset(const std::string& name) const;
  /// Null unless the preset comes from YAML.
  const PresetFile* find_preset_file(const std::string& name) const;

  /// A recipe without its settings. Throws an InputError if no plugin has the family.
  Recipe recipe(const std::string& model_name, const std::string& family) const;
  Recipe recipe(const Preset& preset) const;
  /// That of a saved model. The error says which plugin it needs.
  Recipe recipe(const Manifest& manifest) const;

 private:
  void load(const std::vector<std::filesystem::path>& files, bool tries_first);
  void refuse(std::size_t index, const std::string& reason);
  void refuse_repeated_names();
  bool refuse_broken_presets();
  void read_preset_files();
  /// `waiting` are the presets that build on this one, the nearest last.
  void build_preset_file(std::size_t index, std::vector<std::string> waiting);
  void offer_weights(const Preset& preset);
  ListedModel describe(const Preset& preset, const std::string& plugin) const;
  const FamilyEntry* find_family(const std::string& name) const;

  std::vector<PluginReport> _reports;
  std::vector<std::unique_ptr<Offer>> _offers;             // One per report; null if refused, or a back end.
  std::vector<std::unique_ptr<PresetFile>> _preset_files;  // Likewise; null unless it is a sound one.
  Extensions _extensions = built_in_extensions();
};

}  // namespace zoo
