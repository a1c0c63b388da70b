#include "core/base/session.h"

#include <utility>

#include "zoo/error.h"
#include "zoo/stopping.h"

namespace zoo {
namespace {

thread_local Session* session_of_thread = nullptr;

}  // namespace

Session& Session::current() {
  static auto* const of_process = new Session;  // Never destroyed: threads may outlive static objects.
  return session_of_thread != nullptr ? *session_of_thread : *of_process;
}

Session::Scope::Scope(Session& session) : _outer(std::exchange(session_of_thread, &session)) {}

Session::Scope::~Scope() {
  session_of_thread = _outer;
}

void Session::throw_if_cancelled() const {
  if (is_cancelled() && !stops_gracefully()) throw Cancelled();
}

std::size_t Session::new_local() {
  static std::atomic<std::size_t> count = 0;
  return count++;
}

std::function<bool()> catch_stop_signal() {
  return [&session = Session::current(), stop = std::make_shared<Session::GracefulStop>()] {
    if (!session.is_cancelled()) return false;
    if (session.signal() == 0) throw Cancelled();  // A caller of the library wants no result.
    return true;
  };
}

}  // namespace zoo
