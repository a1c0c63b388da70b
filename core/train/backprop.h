#pragma once

#include <map>
#include <optional>
#include <span>

#include "core/train/rounded_weights.h"
#include "core/train/step_figures.h"
#include "zoo/graphs.h"

namespace zoo {

/// The forward and backward pass of one piece, which add to the gradient and to the update's figures.
class Backprop {
 public:
  /// It refers to the first four. The loss is multiplied by `loss_scale`, unless that is undefined.
  Backprop(Task& task, const Dataset& dataset, const Weights& weights, StepFigures& figures,
           at::Tensor loss_scale);

  /// Call it before an update's first piece. `batch` is the whole update's, over all ranks, and must last.
  void prepare(std::span<const ExampleId> batch);

  void run(const Batch& piece);

  /// If so, its pass may be a graph's replay, which calls no hooks.
  bool may_replay(const Batch& piece) const {
    return _graphs && !_graphs->has_stopped() && piece.on_cpu.empty();
  }

  /// Graphs keep their memory to themselves.
  void stop_replaying();

  /// Whether splitting a batch changes some term of the loss.
  bool couples_batch() const { return _couples_batch; }

 private:
  void pass(const Batch& piece);
  double count_of(const std::string& unit) const;
  const at::Tensor& share_of(const std::string& unit);

  Task& _task;
  const Dataset& _dataset;
  StepFigures& _figures;
  at::Tensor _loss_scale;
  std::span<const ExampleId> _batch;
  std::optional<RoundedWeights> _rounded;
  std::optional<Graphs> _graphs;
  /// One over each unit's count, on the device, where a graph reads it.
  std::map<std::string, at::Tensor> _shares;
  bool _couples_batch = false;
};

}  // namespace zoo
