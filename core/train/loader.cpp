#include "core/train/loader.h"

#include <algorithm>

#include "core/memory/allocator.h"
#include "core/runtime/device.h"
#include "core/runtime/runtime.h"

namespace zoo {
namespace {

Batch make_batch(const Dataset& dataset, std::span<const ExampleId> examples,
                 const Augmentation& augmentation) {
  const LoadingScope loading;
  return device().place(dataset.batch(examples, augmentation));
}

}  // namespace

void Loader::prefetch(std::span<const ExampleId> examples, const Augmentation& augmentation) {
  if (_result.valid()) _result.wait();
  _requested.assign(examples.begin(), examples.end());
  _requested_epoch = augmentation.epoch;
  {
    const std::scoped_lock lock(_mutex);
    _job = std::packaged_task<Batch()>(
        [this, augmentation] { return make_batch(_dataset, _requested, augmentation); });
    _result = _job.get_future();
  }
  _has_job.notify_one();
}

Batch Loader::load(std::span<const ExampleId> examples, const Augmentation& augmentation) {
  if (_result.valid()) {
    std::future<Batch> result = std::move(_result);
    result.wait();
    if (augmentation.epoch == _requested_epoch && std::ranges::equal(examples, _requested)) {
      Batch batch;
      // There may be room now that the step before has let go of its tensors.
      if (!memory_shortfall([&] { batch = result.get(); })) return batch;
    }
  }
  return make_batch(_dataset, examples, augmentation);
}

void Loader::work(const std::stop_token& stop) {
  keep_thread_serial();
  while (true) {
    std::unique_lock lock(_mutex);
    if (!_has_job.wait(lock, stop, [this] { return _job.valid(); })) return;
    std::packaged_task<Batch()> job = std::move(_job);
    lock.unlock();
    job();
  }
}

}  // namespace zoo
