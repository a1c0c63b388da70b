#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/recipe/recipe.h"
#include "registry/listing.h"

namespace zoo {

class Offer;

/// One file that was found.
struct PluginReport {
  std::filesystem::path file;
  std::string name;  ///< Empty if it has no stamp.
  std::string version;
  std::string refusal;       ///< Empty if it is accepted.
  bool is_back_end = false;  ///< If so, it is not loaded until it is wanted.
  std::vector<std::string> provides;
};

/// Every name that the plugins registered.
class Catalogue {
 public:
  /// Vets and loads the files; a bad one never hides the others, and of two with one name the earlier wins.
  /// It offers the back ends among them to the runtime. With `tries_first` a forked child loads each before
  /// this process does, so no other thread may have started.
  Catalogue(const std::vector<std::filesystem::path>& files, bool tries_first);
  ~Catalogue();

  const std::vector<PluginReport>& plugins() const { return _reports; }
  std::size_t refused_count() const;
  const Extensions& extensions() const { return _extensions; }

  std::vector<const FamilyEntry*> families() const;

  /// By name.
  std::vector<ListedModel> listing() const;

  const Preset* find_preset(const std::string& name) const;
  /// Throws an InputError with suggestions.
  const Preset& preset(const std::string& name) const;

  /// A recipe without its settings. Throws an InputError if no plugin has the family.
  Recipe recipe(const std::string& model_name, const std::string& family) const;
  Recipe recipe(const Preset& preset) const;

 private:
  void load(const std::vector<std::filesystem::path>& files, bool tries_first);
  void refuse(std::size_t index, const std::string& reason);
  void refuse_repeated_names();
  bool refuse_broken_presets();
  const FamilyEntry* find_family(const std::string& name) const;

  std::vector<PluginReport> _reports;
  std::vector<std::unique_ptr<Offer>> _offers;  // One per report; null if refused, or a back end.
  Extensions _extensions = built_in_extensions();
};

}  // namespace zoo
