#pragma once

#include <torch/nn/module.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "zoo/dataset.h"
#include "zoo/inputs.h"
#include "zoo/metric.h"
#include "zoo/predictor.h"

namespace zoo {

using NamedTensors = std::map<std::string, at::Tensor, std::less<>>;

struct Batch {
  NamedTensors tensors;  ///< The host moves them to the device.
  NamedTensors on_cpu;   ///< What decides shapes, such as lengths. Reading it from a GPU would stall that.
  NamedTexts texts;      ///< For Task::generate, so only evaluation needs them.
};

/// Training may filter out examples that evaluation must keep.
enum class Purpose : std::uint8_t { Training, Evaluation };

/// One part of the loss. The host divides `sum` by the count of `per` in the whole update's batch, so the
/// gradient is the same however that batch is split.
struct LossTerm {
  std::string name;
  at::Tensor sum;
  std::string per = "examples";  ///< A unit that Dataset::count knows.
  double weight = 1;
  bool couples_batch = false;  ///< True if splitting the batch changes the term.
};

struct Forward {
  std::vector<LossTerm> loss;
  NamedTensors outputs;  ///< For metrics, each [rows] or [rows, columns]. Read in evaluation only.
};

/// What the host must know of a task before running it.
struct TaskTraits {
  std::vector<std::string> outputs;  ///< The names in Forward::outputs.
  std::vector<std::string> texts;    ///< The names that Task::generate gives.
  std::vector<std::string> metrics;  ///< Reported unless `trainer.metrics` is set.
  std::string baseline;              ///< What Task::baseline does: "always answering 'no'". Empty if none.
  /// Above 1 if layers couple the examples of a training batch, as batch norm does: the host then splits a
  /// batch only into multiples of this.
  std::size_t smallest_piece = 1;
  /// True if what `forward` does in training follows from the shapes of its tensors alone. A GPU then records
  /// the pass once and replays it, which pays when the network is small.
  bool is_replayable = false;
  /// For a task with several targets. An output named "prediction/PART" is that part's alone. Each is scored,
  /// and a metric's value is their mean.
  std::vector<std::string> parts;
  /// How the names of weights start that the task may gain or lose against `trainer.init_from` as a matter of
  /// course, such as the head that follows pretraining.
  std::vector<std::string> replaceable;
  /// Metrics that Task::calibrate needs, such as the threshold that would score best.
  std::vector<std::string> calibration;
  std::vector<std::string> classes;  ///< What the output `label` numbers, for a confusion matrix.
  /// False if it only starts other models. Task::predictor then throws an error that says so.
  bool predicts = true;
  /// The metric, or "loss", that picks best/ unless the user names metrics. Empty for the first of `metrics`.
  std::string monitor;
};

/// A table in `zoo report`, or without a header, lines of running text.
struct View {
  struct Cell {
    std::string text;
    double shade = 0;  ///< From 0 to 1.
  };

  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<Cell>> rows;
};

/// A network with its loss and its data. It has no loop, optimiser or checkpoint code. All state that
/// training changes must be a parameter or buffer of the network, and random numbers come from libtorch.
class Task {
 public:
  virtual ~Task();

  virtual torch::nn::Module& network() = 0;

  virtual TaskTraits traits() const = 0;

  virtual std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) = 0;

  /// The network's mode tells training from evaluation.
  virtual Forward forward(const Batch& batch) = 0;

  /// Decodes for real, giving a text per example under each name. It is slow, so the host calls it only if a
  /// metric needs one of them; it then logs a few examples.
  virtual NamedTexts generate(const Batch& batch);

  /// Called before each validation, with the values on that data of TaskTraits::calibration. Keep what they
  /// decide in a buffer.
  virtual void calibrate(const std::vector<double>& values);

  /// What `zoo report` shows of some validation examples, beside a confusion matrix and the texts of
  /// `generate`.
  virtual std::vector<View> views(const Batch& batch);

  /// The outputs of a trivial rule that a useful model must beat.
  virtual NamedTensors baseline(const Batch& batch) const;
  virtual NamedTexts baseline_texts(const Batch& batch) const;

  /// Called once if the weights will never change again, so that the network can pack them.
  virtual void freeze();

  /// It may refer to this task, which outlives it. Several may work at once, each on a thread of its own, so
  /// neither they nor this call may change the task.
  virtual std::unique_ptr<Predictor> predictor() = 0;

  /// The same for a call that may bring settings, or want a certain format. The default refuses settings.
  virtual std::unique_ptr<Predictor> predictor_for(const CallOptions& call);

  /// For `--ensemble`: a task that evaluates and predicts with this one and `others` of its family, which
  /// outlive it. The default refuses.
  virtual std::unique_ptr<Task> ensemble(const std::vector<Task*>& others);

  /// For `zoo eval --predictions`: the labelled inputs beside what `file` predicts for them, in batches that
  /// hold the outputs and texts that metrics need. The default refuses.
  virtual std::unique_ptr<Dataset> load_predictions(const Inputs& inputs, const InputFile& file);
};

}  // namespace zoo
