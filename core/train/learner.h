#pragma once

#include <memory>
#include <optional>

#include "core/device/device.h"
#include "core/model/model.h"
#include "core/train/backprop.h"
#include "core/train/gradient_reducer.h"
#include "core/train/optimizer.h"
#include "core/train/piece_feeder.h"
#include "core/train/step_figures.h"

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

/// Makes one update at a time: forward and backward in pieces that fit in memory, then the optimiser.
class Learner {
 public:
  Learner(const Model& model, const Dataset& dataset, const Collective& job = ranks());

  /// Queues an update without waiting for a GPU. A discarded one leaves the weights and buffers as they were.
  PendingResult start(const Update& update);
  StepResult learn(const Update& update) { return start(update)(); }

  Weights& weights() { return _weights; }
  Splitter& splitter() { return _feeder.splitter(); }

  /// Exchanges the training weights with their moving average, if there is one. Outside `learn`, the network
  /// is meant to hold the average, which is what gets evaluated and saved.
  void swap_average() const;

  /// What a checkpoint holds beside the model, while the network holds the average. Loading writes into it.
  NamedTensors state() const;

 private:
  std::span<const ExampleId> own_share(std::span<const ExampleId> batch) const;
  /// False if some rank ran out of memory, so that all must try again with smaller pieces.
  bool find_gradient(const Update& update);
  void unscale_and_measure();
  /// Clips the gradient, or undoes the pass if that is unsound. Nothing if the host already knows that it is
  /// unsound.
  std::optional<Gate> judge();

  Task& _task;
  const Dataset& _dataset;
  const Collective& _ranks;
  std::uint64_t _seed;

  std::size_t _granule;
  OptimizerSettings _settings;

  Weights _weights;
  std::unique_ptr<Optimizer> _optimizer;
  std::optional<MovingAverage> _average;
  at::Tensor _loss_scale;  // Used in fp16 alone, where small gradients would vanish.
  StepFigures _figures;
  std::optional<GradientReducer> _reducer;
  Backprop _backprop;
  PieceFeeder _feeder;
};

}  // namespace zoo
