#pragma once

#include <optional>
#include <vector>

#include "core/model/model.h"
#include "core/runtime/device.h"
#include "core/train/data.h"

namespace zoo {

/// Scores a model on labelled examples, streaming.
class Evaluator {
 public:
  /// Throws an InputError if `trainer.metrics` or `trainer.monitor` names a metric that does not suit the
  /// task.
  Evaluator(const Model& model, const Subset& data, std::size_t batch_size, const Collective& job = ranks());

  const Monitor& monitor() const { return _monitor; }
  const std::vector<const MetricSpec*>& metrics() const { return _metrics; }

  /// The metrics, then the loss. Nothing if a signal asked to stop meanwhile.
  std::optional<Scores> evaluate(std::size_t max_batches = SIZE_MAX);

  /// The metrics of the task's trivial rule, if it has one.
  std::optional<Scores> evaluate_baseline();

  /// Of the latest evaluation: the metrics' signatures by name, and a few examples' texts.
  const std::map<std::string, std::string>& signatures() const { return _signatures; }
  const std::vector<std::string>& samples() const { return _samples; }

 private:
  std::optional<Scores> score(std::size_t max_batches, bool is_baseline);

  void merge_samples();
  void keep_samples(const NamedTexts& texts, std::span<const ExampleId> examples);

  Task& _task;
  const Dataset& _dataset;
  const Collective& _ranks;
  std::vector<ExampleId> _examples;  // By cost, so that little is padded.
  std::size_t _batch_size;
  std::vector<const MetricSpec*> _metrics;
  Monitor _monitor;
  bool _needs_texts = false;
  std::map<std::string, std::string> _signatures;
  std::vector<std::string> _samples;
  Splitter _splitter{"evaluation"};
};

}  // namespace zoo
