#pragma once

#include <torch/nn/module.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "zoo/dataset.h"
#include "zoo/inputs.h"
#include "zoo/metric.h"
#include "zoo/predictor.h"

namespace zoo {

class Task;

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
  /// What the output `label` numbers, for a confusion matrix; with `parts`, for each in turn.
  std::vector<std::string> classes;
  /// False if it only starts other models. Task::predictor then throws an error that says so.
  bool predicts = true;
  /// The metric, or "loss", that picks best/ unless the user names metrics. Empty for the first of `metrics`.
  std::string monitor;
  /// True if it learns through Task::grower, and not by gradients. Its buffers then change their shapes.
  bool grows = false;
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

/// A chart in `zoo report`.
struct Plot {
  struct Series {
    std::string name;
    std::vector<double> x;
    std::vector<double> y;
    bool is_line = true;  ///< Or separate points.
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  std::vector<std::string> x_names;  ///< If x numbers categories.
};

/// Adds to a model that is built up, as boosted trees are. An update sees all the training examples.
class Grower {
 public:
  virtual ~Grower();

  /// One update, which depends only on the arguments and the task's buffers. Returns the training loss.
  virtual double grow(std::uint64_t seed, double learning_rate) = 0;
};

/// What was predicted for examples by a model that had not been trained on them.
struct HeldOut {
  std::shared_ptr<const Dataset> dataset;
  std::vector<ExampleId> examples;   ///< In order.
  NamedTensors outputs;              ///< As Forward::outputs, on the CPU, with a row for each example.
  NamedTexts texts;                  ///< As Task::generate gives them.
  std::vector<std::uint16_t> folds;  ///< Of each example, from 1, if there were folds.
};

/// A part of an ensemble. The weights add up to 1.
struct Member {
  Task* task;
  double weight;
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

  /// See TaskTraits::grows. It may refer to the task and the dataset, which outlive it.
  virtual std::unique_ptr<Grower> grower(const Dataset& dataset, std::span<const ExampleId> examples);

  /// Decodes for real, giving a text per example under each name. It is slow, so the host calls it only if a
  /// metric needs one of them; it then logs a few examples.
  virtual NamedTexts generate(const Batch& batch);

  /// Called before each validation, with the values on that data of TaskTraits::calibration. Keep what they
  /// decide in a buffer.
  virtual void calibrate(const std::vector<double>& values);

  /// Called once training has ended, for what only held-out examples can tell, such as the width of an
  /// interval. `held_out` computes them. The finished model gets these assets beside its others, with
  /// "calibration-" before their names.
  virtual std::map<std::string, std::string> finish(const std::function<const HeldOut&()>& held_out) const;

  /// Writes a run's out_of_fold.csv. By default it has each example's place, fold, outputs and texts.
  virtual void write_held_out(const HeldOut& held_out, std::ostream& out) const;

  /// What `zoo report` shows of some validation examples, beside a confusion matrix and the texts of
  /// `generate`.
  virtual std::vector<View> views(const Batch& batch);
  virtual std::vector<Plot> plots(const Batch& batch);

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

  /// For `zoo export MODEL`: writes the model in the format that the ending names. The default refuses.
  virtual void export_model(const std::filesystem::path& output);
};

}  // namespace zoo
