#pragma once

#include <memory>
#include <optional>

#include "core/memory/splitter.h"
#include "core/model/model.h"
#include "core/runtime/device.h"
#include "core/train/health.h"
#include "core/train/loader.h"
#include "core/train/optimizer.h"

namespace zoo {

struct Update {
  std::span<const ExampleId> batch;
  std::span<const ExampleId> following_batch;  ///< Loaded meanwhile; may be empty.
  std::int64_t step = 0;
  std::int64_t epoch = 0;
  double learning_rate = 0;
  std::size_t tensor_allowance = SIZE_MAX;
};

/// Makes one update at a time: forward and backward in pieces that fit in memory, then the optimiser.
class Learner {
 public:
  Learner(const Model& model, const Dataset& dataset, const Collective& ranks = lone_process());

  /// A discarded update leaves the weights and buffers as they were.
  StepResult learn(const Update& update);

  Weights& weights() { return _weights; }
  Splitter& splitter() { return _splitter; }

  /// Exchanges the training weights with their moving average, if there is one. Outside `learn`, the network
  /// is meant to hold the average, which is what gets evaluated and saved.
  void swap_average() const;

  /// What a checkpoint holds beside the model, while the network holds the average. Loading writes into it.
  NamedTensors state() const;

 private:
  Scores accumulate_gradient(const Update& update);
  void add_piece(const Update& update, const Batch& piece, Scores& loss);
  StepResult::Outcome judge(const StepResult& result) const;

  Task& _task;
  const Dataset& _dataset;
  const Collective& _ranks;
  std::uint64_t _seed;
  std::size_t _least_pieces;
  std::optional<double> _clip_norm;
  std::optional<double> _skip_norm;
  std::optional<double> _weight_noise;
  std::int64_t _weight_noise_start;
  bool _couples_batch;
  Weights _weights;
  std::unique_ptr<Optimizer> _optimizer;
  std::optional<MovingAverage> _average;
  Splitter _splitter;
  Loader _loader;
};

/// Adds to `scores` the terms' weighted shares of "loss", and their own values if there are several.
/// `count` gives the number of a unit in all the examples that are being summed over.
void add_loss_terms(const std::vector<LossTerm>& terms,
                    const std::function<double(const std::string&)>& count, Scores& scores);

/// The sums of every rank's figures.
Scores sum_over_ranks(const Scores& scores, const Collective& ranks);

}  // namespace zoo
