#pragma once

#include <string>
#include <vector>

namespace zoo::cli {

struct Option {
  std::string name;
  std::string value;  ///< What the help calls its value; empty for a switch.
  std::string help;
  bool repeats = false;
};

/// A subcommand's syntax and help.
struct Command {
  std::string name;
  std::string arguments;
  std::string summary;
  std::string details;
  std::vector<Option> options;
  bool computes = false;  ///< Takes settings and the run-time flags.
};

const std::vector<Command>& commands();

std::string general_help();
std::string help_for(const Command& command);

}  // namespace zoo::cli
