#pragma once

#include <optional>
#include <set>
#include <span>

#include "core/train/graph_capture.h"
#include "core/train/step_figures.h"

namespace zoo {

/// The forward and backward pass of one piece, which add to the gradient and to the update's figures.
class Backprop {
 public:
  /// It refers to the first three. The loss is multiplied by `loss_scale`, unless that is undefined.
  Backprop(Task& task, const Dataset& dataset, StepFigures& figures, at::Tensor loss_scale);

  /// `batch` is the whole update's, over all ranks.
  void run(const Batch& piece, std::span<const ExampleId> batch);

  /// If so, a pass may be a graph's replay, which calls no hooks.
  bool may_replay() const { return _graph.has_value(); }

  /// A graph keeps its memory to itself.
  void stop_replaying() { _graph.reset(); }

  /// Whether splitting a batch changes some term of the loss.
  bool couples_batch() const { return _couples_batch; }

 private:
  void pass(const Batch& piece, std::span<const ExampleId> batch);

  Task& _task;
  const Dataset& _dataset;
  StepFigures& _figures;
  at::Tensor _loss_scale;
  std::optional<GraphCapture> _graph;
  std::set<std::string> _units;  // That the loss has been counted in.
  bool _couples_batch = false;
};

}  // namespace zoo
