#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

/// When a setting can have an effect. Given anywhere else, it is refused.
enum class Scope : std::uint8_t {
  Architecture,  ///< Shapes the network. Set in training, and inherited by `trainer.init_from`.
  Assets,        ///< Shapes vocabularies and statistics, so it cannot differ from `trainer.init_from`'s.
  Run,           ///< Read in training; cannot change on `--resume`.
  Training,      ///< Read in training; may change on `--resume`.
  Inference,     ///< Read whenever the model predicts, in validation too. Stored as the model's default.
  Files,         ///< Says how this command's input files are written. Never inherited from a model.
  Command,       ///< A flag of one command. Never stored.
};

/// The declaration of one setting:
///   Setting::integer("model.layers", "6", "Number of layers.").at_least(1).in(Scope::Architecture)
struct Setting {
  enum class Type : std::uint8_t { Boolean, Integer, Real, Duration, Bytes, Text, Choice, Path };

  std::string key;
  Type type = Type::Text;
  std::string default_value;
  std::string help;
  Scope scope = Scope::Training;
  bool is_list = false;
  bool may_be_text = false;  ///< See InputSpec.
  std::string absent_word;
  std::vector<std::string> choices;
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  bool excludes_minimum = false;
  bool excludes_maximum = false;
  std::string condition_key;
  std::vector<std::string> condition_values;

  /// What the host must know of a setting beside its scope. It fills this in for inputs and `data`.
  enum class Role : std::uint8_t {
    Other,
    Input,     ///< It lists the files of one input.
    Examples,  ///< It says what examples are made of the inputs, as all of a family's section `data` does.
  };
  Role role = Role::Other;

  static Setting boolean(std::string key, bool default_value, std::string help);
  static Setting integer(std::string key, std::string default_value, std::string help);
  static Setting real(std::string key, std::string default_value, std::string help);
  /// "90s", "30m", "1h30m"; read as seconds.
  static Setting duration(std::string key, std::string default_value, std::string help);
  /// "512M", "1.5G"; read as bytes.
  static Setting bytes(std::string key, std::string default_value, std::string help);
  static Setting text(std::string key, std::string default_value, std::string help);
  /// The first choice is the default.
  static Setting choice(std::string key, std::vector<std::string> choices, std::string help);
  /// An existing file or folder. Absent by default.
  static Setting path(std::string key, std::string help);

  Setting in(Scope when) &&;
  Setting list() &&;
  /// Lets `word` ("none", "all", "auto") stand for having no value, so that no number is magic.
  Setting or_word(std::string word) &&;
  Setting at_least(double bound) &&;
  Setting above(double bound) &&;
  Setting at_most(double bound) &&;
  Setting below(double bound) &&;
  /// Has an effect only while `other_key` has one of `values`, or any value if none is listed.
  Setting only_with(std::string other_key, std::vector<std::string> values = {}) &&;
};

/// Where a value came from.
struct Origin {
  enum class Kind : std::uint8_t { Default, Preset, Saved, File, Flag };

  Kind kind = Kind::Default;
  std::string place = "default";  ///< For messages: "run.yaml:12", "--optimizer.lr".
  std::string unexpanded;         ///< The value as written, if it held a ${VARIABLE}.
  int layer = 0;                  ///< Later layers win.

  bool is_users() const { return kind == Kind::File || kind == Kind::Flag; }
};

/// The checked values of declared settings. Asking for a key that was not declared is a logic error.
class Settings {
 public:
  struct Entry {
    Setting setting;
    std::vector<std::string> values;  ///< None if absent, several only in a list.
    Origin origin;
  };

  Settings() = default;
  explicit Settings(std::vector<Entry> entries);

  bool declares(std::string_view key) const;
  /// False for an empty list and for the setting's absent word.
  bool has(std::string_view key) const;

  bool boolean(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;
  /// Also durations, in seconds, and sizes, in bytes.
  double real(std::string_view key) const;
  const std::string& text(std::string_view key) const;
  const std::vector<std::string>& list(std::string_view key) const;
  std::vector<double> reals(std::string_view key) const;

  std::optional<std::int64_t> optional_integer(std::string_view key) const;
  std::optional<double> optional_real(std::string_view key) const;

  /// "run.yaml:12: data.target" or "--data.target", to start a message about the value.
  std::string locate(std::string_view key) const;

  const Entry& entry(std::string_view key) const;
  /// In the order of declaration.
  const std::vector<Entry>& entries() const { return _entries; }

 private:
  std::vector<Entry> _entries;
  std::map<std::string, std::size_t, std::less<>> _index;
};

}  // namespace zoo
