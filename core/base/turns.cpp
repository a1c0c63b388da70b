#include "zoo/turns.h"

#include <utility>

#include "core/base/session.h"

namespace zoo {
namespace {

thread_local const std::function<void()>* current_pause = nullptr;

}  // namespace

void give_way() {
  Session::current().throw_if_cancelled();
  if (current_pause == nullptr) return;
  const std::function<void()>& pause = *current_pause;
  const Turn undisturbed([] {});
  pause();
}

bool takes_turns() {
  return current_pause != nullptr;
}

Turn::Turn(std::function<void()> pause)
    : _pause(std::move(pause)), _outer(std::exchange(current_pause, &_pause)) {}

Turn::~Turn() {
  current_pause = _outer;
}

}  // namespace zoo
