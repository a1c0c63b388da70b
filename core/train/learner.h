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
#include "core/train/updater.h"

namespace zoo {

/// Makes one update at a time: forward and backward in pieces that fit in memory, then the optimiser.
class Learner : public Updater {
 public:
  Learner(const Model& model, const Dataset& dataset, const Collective& job = ranks());

  PendingResult start(const Update& update) override;
  StepResult learn(const Update& update) { return start(update)(); }

  Weights& weights() { return _weights; }
  std::string describe() const override { return _weights.describe(); }
  std::optional<double> take_movement() override { return _weights.take_movement().item<double>(); }
  Splitter* splitter() override { return &_feeder.splitter(); }
  void swap_average() const override;
  NamedTensors state() const override;

 private:
  std::span<const ExampleId> own_share(std::span<const ExampleId> batch) const;
  /// False if some rank ran out of memory, so that all must try again with smaller pieces.
  bool find_gradient(const Update& update);
  void unscale_and_measure();
  /// Has the gradient clipped, or undoes the pass if that is unsound. Nothing if the host already knows that
  /// it is unsound.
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
