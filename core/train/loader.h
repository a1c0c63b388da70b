#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "core/base/session.h"
#include "zoo/task.h"

namespace zoo {

/// Makes batches ahead of time, on threads of its own. It never decides what comes next, so the position that
/// a checkpoint records is the one consumed.
class Loader {
 public:
  Loader(const Dataset& dataset, std::size_t workers);

  /// How many batches it can make ahead.
  std::size_t depth() const { return _workers.size(); }

  /// Starts on the batches that will probably be asked for next, in this order, unless it has already.
  void prefetch(std::span<const std::span<const ExampleId>> batches, const Augmentation& augmentation);

  Batch load(std::span<const ExampleId> examples, const Augmentation& augmentation);

 private:
  struct Prefetched {
    std::vector<ExampleId> examples;
    std::uint64_t epoch;
    std::future<Batch> batch;
  };

  void work(const std::stop_token& stop);

  const Dataset& _dataset;
  Session& _session = Session::current();
  std::deque<Prefetched> _ahead;

  std::mutex _mutex;
  std::condition_variable_any _has_job;
  std::deque<std::packaged_task<Batch()>> _jobs;
  std::vector<std::jthread> _workers;
};

}  // namespace zoo
