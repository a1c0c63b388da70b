#include "tools/zoo/arguments.h"

#include <algorithm>

#include <fcntl.h>
#include <unistd.h>
#include <csignal>
#include <system_error>
#include "core/base/format.h"
#include "core/base/version.h"
#include "core/io/atomic.h"
#include "core/io/numbers.h"
#include "core/settings/declarations.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

bool is_flag(const std::string& word) {
  return word.size() > 1 && word.starts_with('-') && !parse_plain_number(word);
}

const Option* find_option(const Command& command, const std::string& name) {
  const auto found = std::ranges::find(command.options, name, &Option::name);
  return found == command.options.end() ? nullptr : &*found;
}

const Command& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError(cat(quote(name), " is not a command.", did_you_mean(name, names), " The commands are ",
                       join(names), '.'));
}

/// The next file to be opened would take the number of a closed one, and get what is meant for that. Input
/// and output are opened the wrong way round, so that using them still fails.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

int dispatch(const std::vector<std::string>& words, const std::function<int(const Arguments&)>& run) {
  const auto is_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (words.empty() || is_help(words[0]) || words[0] == "help") {
    print(words.size() > 1 ? help_for(find_command(words[1])) : general_help());
    return words.empty() ? 2 : 0;
  }
  if (words[0] == "--version") {
    print(cat("zoo ", version(), '\n'));
    return 0;
  }
  // Flags that every command takes may also stand before it.
  std::vector<std::string> rest = words;
  auto name = rest.begin();
  while (name + 1 < rest.end() && (name->starts_with("--plugin-dir") || *name == "--json")) {
    name += *name == "--plugin-dir" && name + 2 < rest.end() ? 2 : 1;
  }
  const Command& command = find_command(*name);
  rest.erase(name);
  if (std::none_of(rest.begin(), std::ranges::find(rest, "--"), is_help)) {
    return run(Arguments(command, rest));
  }
  print(help_for(command));
  return 0;
}

}  // namespace

Arguments::Arguments(const Command& chosen, std::span<const std::string> words) : command(chosen) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      plain.insert(plain.end(), word + 1, words.end());
      break;
    }
    if (!is_flag(*word)) {
      plain.push_back(*word);
      continue;
    }
    const std::size_t equals = word->find('=');
    std::string name = word->substr(0, equals);
    if (name == "-o") name = "--output";
    std::optional<std::string> value;
    const Option* option = find_option(command, name.substr(2));
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if ((option == nullptr || !option->value.empty()) && word + 1 != words.end() &&
               !is_flag(word[1])) {
      value = *++word;
    }
    problems.attempt([&] { add_flag(name, value); });
  }
}

void Arguments::add_flag(const std::string& name, const std::optional<std::string>& value) {
  const std::string key = name.substr(2);
  const std::string shown = printable(name);
  if (!name.starts_with("--")) {
    throw InputError(cat(shown, ": no such flag. Long flags start with two dashes."));
  }

  if (const Option* option = find_option(command, key)) {
    if (option->value.empty() && value) throw InputError(cat(shown, ": takes no value."));
    if (!option->value.empty() && value.value_or("").empty()) {
      throw InputError(cat(shown, ": needs a value, ", option->value, '.'));
    }
    if (has(key) && !option->repeats) throw InputError(cat(shown, ": given twice. Keep one."));
    _options[key].push_back(value.value_or(""));
    return;
  }

  std::vector<std::string> own;
  own.reserve(command.options.size());
  for (const Option& option : command.options) own.push_back("--" + option.name);
  const std::vector<Setting> run_time = runtime_flags();
  const bool is_setting = key.find_first_of(".:") != std::string::npos || key == "seed" ||
                          std::ranges::count(run_time, key, &Setting::key) > 0;
  const std::string suggestion = is_setting ? "" : did_you_mean(name, own);
  if (!command.computes || !suggestion.empty()) {
    throw InputError(cat(shown, ": ", no_such_flag(command, suggestion)));
  }
  settings.push_back({.key = key, .origin = {Origin::Kind::Flag, shown}});
  if (value) settings.back().values = {*value};
}

std::vector<std::string> Arguments::values(const std::string& option) const {
  return has(option) ? _options.at(option) : std::vector<std::string>();
}

std::optional<std::string> Arguments::value(const std::string& option) const {
  return has(option) ? std::optional(_options.at(option).front()) : std::nullopt;
}

void Arguments::require_words(std::size_t least, std::size_t most) const {
  Problems all = problems;
  const std::string usage = cat("Usage: zoo ", command.name, ' ', command.arguments);
  if (plain.size() < least) all.add("an argument is missing. " + usage);
  if (plain.size() > most) all.add(cat(quote(plain[most]), " is one argument too many. ", usage));
  all.raise();
}

std::string no_such_flag(const Command& command, const std::string& suggestion) {
  return cat("zoo ", command.name, " has no such flag.", suggestion);
}

int run_command_line(int argc, char** argv, const std::function<int(const Arguments&)>& run,
                     const std::function<std::string(const std::exception&)>& describe) {
  occupy_standard_streams();
  try {
    return dispatch({argv + 1, argv + argc}, run);
  } catch (const InputError& error) {
    log(Severity::Error, error.what());
    return 2;
  } catch (const std::exception& error) {
    // The results' reader, such as head, has had enough.
    const auto* from_system = dynamic_cast<const std::system_error*>(&error);
    if (from_system != nullptr && from_system->code() == std::errc::broken_pipe) return 128 + SIGPIPE;
    log(Severity::Error, describe(error));
  } catch (...) {
    log(Severity::Error, "a plugin threw something that is not an exception.");
  }
  return 1;
}

void print(std::string_view text) {
  replace_file("-", text);
}

}  // namespace zoo::cli
