#pragma once

#include <mutex>

#include "plugins/tabular/predictor.h"
#include "plugins/tabular/setup.h"
#include "zoo/task.h"

namespace zoo::tabular {

/// What every task on tables does alike: its data, and scoring and writing its estimates.
class TableTask : public Task {
 public:
  explicit TableTask(Setup given) : setup(std::move(given)) {}

  /// From features [rows, features] on the device to [rows, outputs] in double: each target's value or
  /// probabilities, before any calibration.
  virtual at::Tensor estimate(const at::Tensor& features) const = 0;
  /// The same as `zoo predict` writes it, calibrated.
  at::Tensor answer(const at::Tensor& features) const;
  /// See TabNetwork. It is empty for a model that has none of its own.
  virtual RowFunction importances() const { return nullptr; }

  TaskTraits traits() const override;
  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override;
  std::unique_ptr<Dataset> load_predictions(const Inputs& inputs, const InputFile& file) override;
  std::vector<Plot> plots(const Batch& batch) override;  ///< In effects.cpp.
  NamedTensors baseline(const Batch& batch) const override;
  Assets finish(const std::function<const HeldOut&()>& held_out) const override;
  void write_held_out(const HeldOut& held_out, std::ostream& out) const override;
  std::unique_ptr<Predictor> predictor() override { return predictor_for({Settings()}); }
  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override;
  std::unique_ptr<Task> ensemble(const std::vector<Task*>& others) override;

  const Setup setup;

 private:
  void refuse_idle_settings() const;

  bool _gives_bounds = setup.decisions.has_bounds();  // Or the file that is scored in its place does.
  std::once_flag _encoding_made;
  std::shared_ptr<const RowEncoding> _encoding;
};

}  // namespace zoo::tabular
