#include "zoo/error.h"

#include <algorithm>

#include "zoo/text.h"

namespace zoo {

InputError::InputError(const std::string& message) : std::runtime_error(message) {}

InputError::~InputError() = default;

PartialResult::PartialResult(const std::string& message) : InputError(message) {}

PartialResult::~PartialResult() = default;

Cancelled::Cancelled() : std::runtime_error("the work was cancelled.") {}
Cancelled::~Cancelled() = default;

void Problems::add(std::string message) {
  if (std::ranges::find(_messages, message) == _messages.end()) _messages.push_back(std::move(message));
}

void Problems::raise() const {
  if (_messages.empty()) return;
  if (_messages.size() == 1) throw InputError(_messages.front());
  throw InputError(cat(_messages.size(), " problems:\n  ", join(_messages, "\n  ", 50)));
}

}  // namespace zoo
