#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace zoo {

/// Something that a session's work has to tell.
struct Event {
  enum class Kind : std::uint8_t { Info, Warning, Error, Progress, Validation };

  Kind kind = Kind::Info;
  std::string text;
  double done = 0;        ///< The share of the work, or 0 if that is not known.
  std::int64_t step = 0;  ///< Of a training.
  std::vector<std::pair<std::string, double>> figures;
};

/// It hears one event at a time, from any of the session's threads.
using Listener = std::function<void(const Event& event)>;

/// Tells the session's listener, if it has one.
void emit(const Event& event);

}  // namespace zoo
