#include "tests/support/pretend/tape.h"

#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/graph_task.h>

#include <mutex>

#include "core/base/environment.h"
#include "core/device/device.h"

namespace zoo::testing {
namespace {

std::atomic<Tape*> tape_in_use = nullptr;
thread_local bool is_recording_thread = false;

}  // namespace

Tape* Tape::current() {
  // A backward pass runs on a thread of libtorch's.
  return is_recording_thread || torch::autograd::get_current_graph_task_id() != -1 ? tape_in_use.load()
                                                                                   : nullptr;
}

std::function<void()> Tape::record(const std::function<void()>& work) {
  static std::mutex recording;
  const std::scoped_lock lock(recording);
  const auto tape = std::make_shared<Tape>();
  try {
    const auto end = c10::make_scope_exit([rewind = device().mark_random_numbers()] {
      tape_in_use = nullptr;
      is_recording_thread = false;
      rewind();
    });
    tape_in_use = tape.get();
    is_recording_thread = true;
    work();
  } catch (const c10::OutOfMemoryError&) {
    return {};
  }
  for (const auto& block : tape->_own) std::ranges::fill(*block, poison);
  if (environment({"ZOO_PRETEND_FAULT"}) == "graphs") tape->_launches.resize(tape->_launches.size() / 2);
  return [tape] {
    const c10::impl::ExcludeDispatchKeyGuard as_recorded(c10::autocast_dispatch_keyset);
    const at::NoGradGuard no_gradients;
    for (const auto& launch : tape->_launches) launch();
  };
}

}  // namespace zoo::testing
