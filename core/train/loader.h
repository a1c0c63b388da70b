#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "zoo/task.h"

namespace zoo {

/// Makes batches, one ahead on a thread of its own. It never decides what comes next, so the position that a
/// checkpoint records is the one consumed.
class Loader {
 public:
  explicit Loader(const Dataset& dataset) : _dataset(dataset) {}

  /// Starts on a batch that will probably be asked for next.
  void prefetch(std::span<const ExampleId> examples, const Augmentation& augmentation);

  Batch load(std::span<const ExampleId> examples, const Augmentation& augmentation);

 private:
  void work(const std::stop_token& stop);

  const Dataset& _dataset;
  std::vector<ExampleId> _requested;
  std::uint64_t _requested_epoch = 0;
  std::future<Batch> _result;

  std::mutex _mutex;
  std::condition_variable_any _has_job;
  std::packaged_task<Batch()> _job;
  std::jthread _thread{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace zoo
