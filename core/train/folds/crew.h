#pragma once

#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "core/base/session.h"
#include "core/train/folds/fit.h"

namespace zoo {

/// Trains several small models at once, each on threads and in a session of its own. That uses the cores far
/// better than sharing out each one's small products. Their warnings go to the caller's log.
class Crew {
 public:
  struct Outcome {
    std::size_t entrant;
    std::size_t fold;
    std::optional<Fit> fit;  ///< Nothing if it was cancelled, or failed.
    std::exception_ptr failure;
  };

  /// The caller's threads are shared among the workers.
  explicit Crew(std::size_t workers);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  std::size_t size() const { return _size; }
  std::size_t threads_each() const { return _threads_each; }
  bool has_room() const { return _jobs.size() < _size; }
  bool is_idle() const { return _jobs.empty(); }
  /// How long the running jobs are expected to go on, in all.
  double seconds_owed() const;

  void start(std::size_t entrant, std::size_t fold, FitPlan plan, double expected_seconds);
  /// Waits a moment for a job to end. It passes the caller's cancellation on.
  std::optional<Outcome> collect();

 private:
  struct Job {
    Outcome outcome;
    std::string name;
    Stopwatch since_shown;
    double expected_seconds = 0;
    bool has_ended = false;
    Session session;
    std::jthread thread;
  };

  void work(Job& job, const FitPlan& plan);

  Session& _caller = Session::current();
  std::size_t _size;
  std::size_t _threads_each;
  std::mutex _mutex;
  std::condition_variable _job_ended;
  std::list<Job> _jobs;
};

}  // namespace zoo
