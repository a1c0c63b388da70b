#pragma once

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/schema.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// What a model's outputs [members, rows, outputs] mean, and how far they are from the labels.
class Objective {
 public:
  /// It refers to both. A null loss is the task's usual one.
  Objective(const Schema& schema, const Loss* loss);

  const Loss& loss() const { return _loss; }
  bool has_log_link(const Target& target) const { return target.has_log_link || _loss.has_log_link; }

  /// Puts in the metrics that suit the loss.
  void choose_metrics(TaskTraits& traits) const;

  /// A target's labels in a batch, as the loss takes them.
  at::Tensor truth(const Target& target, const at::Tensor& labels) const;
  LossTerm term(const at::Tensor& output, const Batch& batch, bool is_training) const;

  /// [rows, outputs] in double: the members' mean of each target's value or probabilities.
  at::Tensor estimates(const at::Tensor& output) const;
  onnx::Value estimates(const onnx::Value& output) const;
  /// The output of one member that has these estimates.
  at::Tensor output_for(const at::Tensor& estimates) const;

 private:
  at::Tensor members_losses(const at::Tensor& output, const at::Tensor& target) const;

  const Schema& _schema;
  const Loss& _loss;
};

}  // namespace zoo::tabular
