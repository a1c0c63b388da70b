#include "zoo/parallel.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/stable/c/shim.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "core/device/device.h"

namespace zoo {
namespace {

class Relay {
 public:
  explicit Relay(const std::function<OrderedJob()>& next_job) : _next_job(next_job) {}

  void work() {
    const at::NoGradGuard no_gradients;
    const PrecisionScope precision_scope;
    const c10::WarningUtils::WarningHandlerGuard same_warnings(_warnings);
    while (true) {
      std::unique_lock taking(_taking);
      if (_has_ended) return;
      const std::size_t turn = _turns_given++;
      std::function<void()> finish;
      try {
        Session::current().throw_if_cancelled();
        const OrderedJob job = _next_job();
        if (!job) _has_ended = true;
        taking.unlock();
        if (job) finish = job();
      } catch (...) {
        // It waits for its turn too, so the error reported is the earliest in the input.
        finish = [error = std::current_exception()] { std::rethrow_exception(error); };
        _has_ended = true;
      }
      if (taking.owns_lock()) taking.unlock();
      finish_in_turn(turn, finish);
    }
  }

  void raise() const {
    if (_error) std::rethrow_exception(_error);
  }

 private:
  void finish_in_turn(std::size_t turn, const std::function<void()>& finish) {
    std::unique_lock finishing(_finishing);
    _turn_changed.wait(finishing, [&] { return _turn == turn; });
    try {
      if (finish && !_error) finish();
    } catch (...) {
      _error = std::current_exception();
      _has_ended = true;
    }
    ++_turn;
    _turn_changed.notify_all();
  }

  const std::function<OrderedJob()>& _next_job;
  c10::WarningHandler* _warnings = c10::WarningUtils::get_warning_handler();  // Each thread has its own.
  std::atomic<bool> _has_ended = false;

  std::mutex _taking;
  std::size_t _turns_given = 0;

  std::mutex _finishing;
  std::condition_variable _turn_changed;
  std::size_t _turn = 0;
  std::exception_ptr _error;
};

}  // namespace

std::size_t thread_count() {
  return at::in_parallel_region() ? 1 : at::get_num_threads();
}

std::size_t part_count(std::size_t size, std::size_t grain) {
  return std::clamp<std::size_t>(size / std::max<std::size_t>(grain, 1), 1, thread_count());
}

void parallel_parts(std::size_t size, std::size_t parts,
                    const std::function<void(std::size_t, std::size_t, std::size_t)>& body) {
  if (parts == 1) {
    body(0, 0, size);
    return;
  }
  std::vector<std::exception_ptr> errors(parts);
  Session& session = Session::current();
  auto run = [&](std::size_t first, std::size_t last) {
    const Session::Scope scope(session);
    for (std::size_t part = first; part < last; ++part) {
      try {
        body(part, size * part / parts, size * (part + 1) / parts);
      } catch (...) {
        errors[part] = std::current_exception();
      }
    }
  };
  // at::parallel_for is a template that silently runs on one thread unless its caller is built with OpenMP.
  // This entry point is compiled inside libtorch.
  const auto trampoline = [](std::int64_t first, std::int64_t last, void* context) {
    (*static_cast<decltype(run)*>(context))(first, last);
  };
  if (torch_parallel_for(0, static_cast<std::int64_t>(parts), 1, trampoline, &run) != 0) {
    throw std::runtime_error("libtorch could not start its threads");
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void run_in_order(std::size_t workers, const std::function<OrderedJob()>& next_job) {
  Relay relay(next_job);
  // A lone worker stays outside a parallel region, so that libtorch's operators get the threads.
  if (workers <= 1) {
    relay.work();
  } else {
    parallel_parts(workers, workers, [&](std::size_t, std::size_t, std::size_t) { relay.work(); });
  }
  relay.raise();
}

}  // namespace zoo
