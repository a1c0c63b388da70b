#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "core/base/clock.h"
#include "core/base/events.h"

namespace zoo {

class Device;

enum class Precision : std::uint8_t { Fp32, Bf16, Fp16, Int8 };

/// Where a model computes, and in what numbers.
struct Placement {
  const Device* device = nullptr;  ///< Null for the CPU.
  Precision precision = Precision::Fp32;
};

/// One worker's state: its log, accounts, random numbers, tensor allowance and cancellation. The SDK's free
/// functions read the session of their thread, which hands it on to the threads that help it.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Outside any Scope it is the process's own, which is the command's.
  static Session& current();

  /// While it lives, this thread works for the session.
  class Scope {
   public:
    explicit Scope(Session& session);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Session* _outer;
  };

  /// While it lives, the work watches `is_cancelled` itself and ends in good order, so nothing throws
  /// Cancelled.
  class GracefulStop {
   public:
    GracefulStop() { ++_session._graceful_stops; }
    GracefulStop(const GracefulStop&) = delete;
    GracefulStop& operator=(const GracefulStop&) = delete;
    ~GracefulStop() { --_session._graceful_stops; }

   private:
    Session& _session = current();
  };

  /// These four are for any thread, and for a signal handler.
  void cancel(int signal = 0) noexcept {
    _signal = signal;
    _is_cancelled = true;
  }
  bool is_cancelled() const noexcept { return _is_cancelled; }
  int signal() const noexcept { return _signal; }
  bool stops_gracefully() const noexcept { return _graceful_stops > 0; }

  void throw_if_cancelled() const;

  /// This session's own T, made when it is first asked for: to a session what thread_local is to a thread.
  template <typename T>
  T& local() {
    static const std::size_t index = new_local();
    Local& slot = _locals.at(index);
    if (!slot.is_made.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(_making);
      if (!slot.value) slot.value = std::make_shared<T>();
      slot.is_made.store(true, std::memory_order_release);
    }
    return *static_cast<T*>(slot.value.get());
  }

  Placement placement;
  std::string encoding = "UTF-8";   ///< `--encoding`
  std::filesystem::path cache_dir;  ///< Empty for the default.
  Listener listener;                ///< Without one, events go to standard error.
  Stopwatch clock;                  ///< `trainer.max_time` counts from its start.

 private:
  struct Local {
    std::atomic<bool> is_made = false;
    std::shared_ptr<void> value;
  };

  static std::size_t new_local();

  std::atomic<bool> _is_cancelled = false;
  std::atomic<int> _signal = 0;
  std::atomic<int> _graceful_stops = 0;
  std::mutex _making;
  std::array<Local, 16> _locals;
};

}  // namespace zoo
