#pragma once

#include <optional>
#include <vector>

#include "core/device/device.h"
#include "core/metrics/scoreboard.h"
#include "core/model/model.h"
#include "core/train/data.h"

namespace zoo {

/// Scores a model on labelled examples, streaming.
class Evaluator {
 public:
  /// Throws an InputError if `trainer.metrics` or `trainer.monitor` names a metric that does not suit the
  /// task.
  Evaluator(const Model& model, const Subset& data, std::size_t batch_size, const Collective& job = ranks())
      : Evaluator(model.task(), model.recipe(), data, batch_size, job) {}
  Evaluator(Task& task, const Recipe& recipe, const Subset& data, std::size_t batch_size,
            const Collective& job = ranks());

  const Monitor& monitor() const { return _monitor; }
  const std::vector<const MetricSpec*>& metrics() const { return _metrics; }

  /// The monitor, or another metric if the baseline has no value for it.
  Monitor baseline_monitor(const Scores& baseline) const;
  /// Whether any of them needs Task::generate.
  bool needs_texts(const std::vector<const MetricSpec*>& metrics) const;

  /// The metrics, then the loss. Nothing if the session was cancelled meanwhile.
  std::optional<Scores> evaluate(std::size_t max_batches = SIZE_MAX);

  /// The loss alone, which needs no decoding.
  double loss();

  /// See Task::calibrate.
  void calibrate();
  /// The metrics of the task's trivial rule, if it has one.
  std::optional<Scores> evaluate_baseline();
  /// The metrics of data from Task::load_predictions.
  std::optional<Scores> evaluate_given() { return score(_metrics, SIZE_MAX, Source::Given); }

  /// Of the latest evaluation: the metrics' signatures by name, and a few examples' texts.
  const std::map<std::string, std::string>& signatures() const { return _signatures; }
  const std::vector<std::string>& samples() const { return _samples; }

 private:
  enum class Source : std::uint8_t { Network, Baseline, Given };

  std::optional<Scores> score(const std::vector<const MetricSpec*>& metrics, std::size_t max_batches,
                              Source source);
  /// Adds the outputs and texts of these examples to `board`, and returns the loss.
  std::vector<LossTerm> observe(std::span<const ExampleId> examples, Source source, Scoreboard& board);

  void merge_samples();
  void keep_samples(const NamedTexts& texts, std::span<const ExampleId> examples);

  Task& _task;
  const Dataset& _dataset;
  const Collective& _ranks;
  std::vector<ExampleId> _examples;  // By cost, so that little is padded.
  std::size_t _batch_size;
  std::vector<const MetricSpec*> _metrics;
  std::vector<const MetricSpec*> _calibration;
  Monitor _monitor;
  bool _needs_texts = false;
  std::map<std::string, std::string> _signatures;
  std::vector<std::string> _samples;
  Splitter _splitter{"evaluation"};
};

}  // namespace zoo
