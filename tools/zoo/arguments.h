#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/settings/assignments.h"
#include "tools/zoo/commands.h"

namespace zoo::cli {

/// A command line, sorted into its parts. Which settings exist is known only once the model is, so every flag
/// that is not one of the command's own options is kept for the settings to judge.
class Arguments {
 public:
  /// `words` are those after the command's name.
  Arguments(const Command& chosen, std::span<const std::string> words);

  bool has(const std::string& option) const { return _options.contains(option); }
  std::vector<std::string> values(const std::string& option) const;
  std::optional<std::string> value(const std::string& option) const;

  /// Throws the mistakes so far, and one more unless there are this many plain words.
  void require_words(std::size_t least, std::size_t most) const;

  const Command& command;
  std::vector<std::string> plain;
  Assignments settings;
  Problems problems;  ///< Not thrown yet, so that mistakes in the settings can join them.

 private:
  void add_flag(const std::string& name, const std::optional<std::string>& value);

  std::map<std::string, std::vector<std::string>> _options;
};

/// Why `command` refuses a flag. `suggestion` comes from `did_you_mean`.
std::string no_such_flag(const Command& command, const std::string& suggestion);

/// Parses the command line and answers --help and --version, or calls `run`. Turns an exception into its
/// message and an exit code.
int run_command_line(
    int argc, char** argv, const std::function<int(const Arguments&)>& run,
    const std::function<std::string(const std::exception&)>& describe = &std::exception::what);

/// Writes a result to standard output; throws if that fails.
void print(std::string_view text);

}  // namespace zoo::cli
