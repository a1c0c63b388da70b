#pragma once

#include <exception>
#include <string>

#include "zoo/log.h"

namespace zoo::ops {

/// For a fast kernel at its first use. If `agrees` is false or throws, the log says that `successor` takes
/// over.
template <typename Comparison>
bool passes_trial(std::string_view kernel, std::string_view successor, const Comparison& agrees) {
  std::string fault = "its results differ from the plain ones";
  try {
    if (agrees()) return true;
  } catch (const std::exception& error) {
    fault = error.what();
  }
  warn(kernel, " failed its trial, so ", successor, " takes over: ", fault.substr(0, fault.find('\n')), '.');
  return false;
}

}  // namespace zoo::ops
