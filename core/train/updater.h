#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/model/model.h"
#include "core/train/data.h"
#include "core/train/health.h"

namespace zoo {

struct Update {
  std::span<const ExampleId> batch;            ///< Of all ranks together.
  std::span<const ExampleId> following_batch;  ///< Loaded meanwhile; may be empty.
  std::int64_t step = 0;
  std::int64_t epoch = 0;
  double learning_rate = 0;
  std::size_t tensor_allowance = SIZE_MAX;
};

/// Calling it waits until the device has done the update.
using PendingResult = std::function<StepResult()>;

/// What the trainer changes a model through, one update at a time.
class Updater {
 public:
  virtual ~Updater() = default;

  /// Queues an update without waiting for a GPU. A discarded one leaves the weights and buffers as they were.
  virtual PendingResult start(const Update& update) = 0;

  /// "1,234 weights"
  virtual std::string describe() const = 0;

  /// How far the weights went since this was last asked, relative to their size.
  virtual std::optional<double> take_movement() { return std::nullopt; }

  /// What splits batches that do not fit in memory, if anything.
  virtual Splitter* splitter() { return nullptr; }

  /// Exchanges the training weights with their moving average, if there is one. Outside an update, the
  /// network is meant to hold the average, which is what gets evaluated and saved.
  virtual void swap_average() const {}

  /// What a checkpoint holds beside the model, while the network holds the average. Loading writes into it.
  virtual NamedTensors state() const { return {}; }
};

/// A Learner, unless the task grows. It refers to both arguments.
std::unique_ptr<Updater> make_updater(const Model& model, const Subset& data);

}  // namespace zoo
