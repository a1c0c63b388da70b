#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/recipe/recipe.h"
#include "core/settings/assignments.h"

namespace zoo {

/// A preset written as a config, with `preset: FAMILY.NAME` in it. Every failure is thrown with its reason.
class PresetFile {
 public:
  /// Throws unless the file has that line. It parses nothing, since other YAML may lie in a plugin folder.
  static void require_claim(const std::filesystem::path& file);

  /// Reads it. Until `build_on`, its preset has only what the file says of itself.
  explicit PresetFile(const std::filesystem::path& file);

  /// Checks its settings, and lays them over the base's. `base_file` is null unless that is YAML too.
  void build_on(const Preset& base, const PresetFile* base_file, const Recipe& recipe);

  /// Its values hold the base's too, with lists joined by commas.
  const Preset& preset() const { return _preset; }
  /// The name of the preset that it builds on, or "".
  const std::string& base() const { return _base; }
  /// What it and the YAML files below it say, weakest first. Laid over the values, they give each list
  /// exactly.
  const std::vector<Assignments>& layers() const { return _layers; }
  /// Those of them that apply when its name serves as a MODEL.
  const Assignments& for_inference() const { return _for_inference; }
  /// Where it first names a file relative to its own folder, or "".
  const std::string& relative_path() const { return _relative_path; }

 private:
  void take_description(Problems& problems);
  void check_own_values(const Settings& settings, const Extensions& extensions, Problems& problems);

  Preset _preset;
  std::string _base;
  Assignments _own;
  std::vector<Assignments> _layers;
  Assignments _for_inference;
  std::string _relative_path;
};

}  // namespace zoo
