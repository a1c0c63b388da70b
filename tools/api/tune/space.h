#pragma once

#include "core/settings/assignments.h"
#include "zoo/random.h"

namespace zoo::tune {

/// The preset's own space, or else a range around its learning rate. `usual` are its settings.
SettingValues default_space(const Preset& preset, const Settings& usual);

/// The settings to search over, and the values that each may take.
class Space {
 public:
  /// Takes the `search` section out of the layers. `declared` tells each setting's type.
  Space(std::vector<Assignments>& users, const Settings& declared, Problems& problems);

  /// False if the user gave no `search` section.
  bool is_given() const { return _is_given; }

  /// In place of that. It leaves out what `settings` show the user to have fixed or made idle, and returns
  /// the rest as flags.
  std::string add_default(const std::string& model, const SettingValues& space, const Settings& settings,
                          Problems& problems);

  /// Different combinations, spread evenly over each setting's values. Fewer if there are no more.
  std::vector<Assignments> draw(std::size_t count, Random random) const;

  std::vector<std::string> keys() const;

 private:
  struct Dimension {
    enum class Kind : std::uint8_t { Choice, Uniform, Log };

    Assignment given;  ///< With the setting's own key.
    Kind kind = Kind::Choice;
    bool is_whole = false;
    double low = 0;
    double high = 0;

    std::string value_at(double share) const;
  };

  /// Returns the setting's key.
  std::string add(Assignment given, const Settings& declared);

  std::map<std::string, Dimension> _dimensions;
  bool _is_given = false;
};

}  // namespace zoo::tune
