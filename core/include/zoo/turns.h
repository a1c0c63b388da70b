#pragma once

#include <functional>

namespace zoo {

/// Marks a place in a long prediction, such as between two layers, where `zoo serve` may first predict
/// shorter requests on this thread, and where cancelled work ends, by an exception.
/// Call it only where the predictor could be entered again.
void give_way();

/// Whether `give_way` may let other work in on this thread.
bool takes_turns();

/// For the host: while it lives, `give_way` on this thread calls `pause`, except from within `pause`.
class Turn {
 public:
  explicit Turn(std::function<void()> pause);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  std::function<void()> _pause;
  const std::function<void()>* _outer;
};

}  // namespace zoo
