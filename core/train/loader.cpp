#include "core/train/loader.h"

#include <algorithm>

#include "core/device/device.h"
#include "core/memory/allocator.h"
#include "core/runtime/runtime.h"

namespace zoo {
namespace {

Batch make_batch(const Dataset& dataset, std::span<const ExampleId> examples,
                 const Augmentation& augmentation) {
  const LoadingScope loading;
  return device().place(dataset.batch(examples, augmentation));
}

}  // namespace

Loader::Loader(const Dataset& dataset, std::size_t workers) : _dataset(dataset) {
  while (_workers.size() < workers) {
    _workers.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Loader::prefetch(std::span<const std::span<const ExampleId>> batches, const Augmentation& augmentation) {
  for (std::size_t i = _ahead.size(); i < std::min(batches.size(), depth()); ++i) {
    const std::vector<ExampleId> examples(batches[i].begin(), batches[i].end());
    std::packaged_task<Batch()> job(
        [this, examples, augmentation] { return make_batch(_dataset, examples, augmentation); });
    _ahead.push_back({examples, augmentation.epoch, job.get_future()});
    {
      const std::scoped_lock lock(_mutex);
      _jobs.push_back(std::move(job));
    }
    _has_job.notify_one();
  }
}

Batch Loader::load(std::span<const ExampleId> examples, const Augmentation& augmentation) {
  while (!_ahead.empty()) {
    Prefetched first = std::move(_ahead.front());
    _ahead.pop_front();
    first.batch.wait();
    if (first.epoch != augmentation.epoch || !std::ranges::equal(examples, first.examples)) continue;
    Batch batch;
    // There may be room now that the step before has let go of its tensors.
    if (!memory_shortfall([&] { batch = first.batch.get(); })) return batch;
  }
  return make_batch(_dataset, examples, augmentation);
}

void Loader::work(const std::stop_token& stop) {
  const Session::Scope scope(_session);
  keep_thread_serial();
  while (true) {
    std::unique_lock lock(_mutex);
    if (!_has_job.wait(lock, stop, [this] { return !_jobs.empty(); })) return;
    std::packaged_task<Batch()> job = std::move(_jobs.front());
    _jobs.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace zoo
