#include "core/train/learner.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <cmath>

#include "core/memory/allocator.h"
#include "core/train/data.h"
#include "zoo/log.h"
#include "zoo/random.h"

namespace zoo {
namespace {

constexpr std::int64_t movement_interval = 50;

}  // namespace

void add_loss_terms(const std::vector<LossTerm>& terms,
                    const std::function<double(const std::string&)>& count, Scores& scores) {
  for (const LossTerm& term : terms) {
    const double share = term.sum.item<double>() / std::max(count(term.per), 1e-30);
    scores.add("loss", term.weight * share);
    if (terms.size() > 1) scores.add("loss/" + term.name, share);
  }
}

Scores sum_over_ranks(const Scores& scores, const Collective& ranks) {
  if (ranks.size() == 1) return scores;
  Scores total;
  for (const std::string& part : ranks.gather(to_text(scores))) {
    for (const auto& [name, value] : Json::parse(part).get<Scores>()) total.add(name, value);
  }
  return total;
}

Learner::Learner(const Model& model, const Dataset& dataset, const Collective& ranks)
    : _task(model.task()),
      _dataset(dataset),
      _ranks(ranks),
      _seed(model.settings().integer("seed")),
      _least_pieces(model.settings().integer("trainer.accumulate")),
      _clip_norm(model.settings().optional_real("optimizer.clip_norm")),
      _skip_norm(model.settings().optional_real("optimizer.skip_norm")),
      _weight_noise(model.settings().optional_real("optimizer.weight_noise")),
      _weight_noise_start(model.settings().integer("optimizer.weight_noise_start")),
      _couples_batch(_task.traits().smallest_piece > 1),
      _weights(_task.network(), model.settings().list("trainer.freeze")),
      _optimizer(make_optimizer(model.settings(), _weights)),
      _splitter("training", _task.traits().smallest_piece),
      _loader(dataset) {
  if (const auto decay = model.settings().optional_real("trainer.ema")) _average.emplace(_weights, *decay);
}

StepResult Learner::learn(const Update& update) {
  if (!_task.network().is_training()) _task.network().train();
  _weights.remember_buffers();
  const at::Tensor& values = _weights.trainable().flat();
  at::Tensor clean;
  if (_weight_noise && update.step >= _weight_noise_start) {
    device().seed(Random({_seed, static_cast<std::uint64_t>(update.step)}).next());
    clean = values.clone();
    values.normal_(0, *_weight_noise).add_(clean);
  }
  StepResult result{.loss = sum_over_ranks(accumulate_gradient(update), _ranks)};
  if (clean.defined()) values.copy_(clean);
  const at::Tensor& gradient = _weights.gradient();
  _ranks.sum(gradient);

  result.gradient_norm = std::sqrt(gradient.dot(gradient).item<double>());
  result.outcome = judge(result);
  const bool is_applied = result.outcome == StepResult::Outcome::Applied;
  _weights.restore_buffers(/*only_frozen=*/is_applied);
  if (!is_applied) return result;

  if (_clip_norm && result.gradient_norm > *_clip_norm) gradient.mul_(*_clip_norm / result.gradient_norm);
  _optimizer->update(update.learning_rate);
  if (_average) _average->update(update.step + 1);
  if ((update.step + 1) % movement_interval == 0) result.movement = _weights.take_movement();
  return result;
}

StepResult::Outcome Learner::judge(const StepResult& result) const {
  if (!std::isfinite(result.loss.get("loss"))) return StepResult::Outcome::LossNotFinite;
  if (!std::isfinite(result.gradient_norm)) return StepResult::Outcome::GradientNotFinite;
  const bool is_too_large = _skip_norm && result.gradient_norm >= *_skip_norm;
  return is_too_large ? StepResult::Outcome::GradientTooLarge : StepResult::Outcome::Applied;
}

Scores Learner::accumulate_gradient(const Update& update) {
  const Augmentation augmentation{_seed, static_cast<std::uint64_t>(update.epoch)};
  const std::span<const ExampleId> own = _ranks.share_of(update.batch);
  const BatchShape shape = shape_of(_dataset, own);
  const auto piece_at = [&](std::span<const ExampleId> examples, std::size_t begin) {
    return examples.subspan(begin,
                            _splitter.piece_end(shape_of(_dataset, examples), begin, _least_pieces) - begin);
  };

  Scores loss;
  for (std::size_t begin = 0;;) {
    if (begin == 0) {
      // Chance depends on the step alone, so neither a retry nor a resumed run has a state to restore.
      device().seed(Random({_seed, static_cast<std::uint64_t>(update.step), _ranks.rank()}).next());
      _weights.gradient().zero_();
      loss = {};
    }
    if (begin == own.size()) break;

    const std::span<const ExampleId> piece = piece_at(own, begin);
    const std::size_t end = begin + piece.size();
    const std::optional<std::size_t> needed = memory_shortfall([&] {
      // The allowance is there to decide on splitting. A piece that cannot be split may use all the budget.
      const TensorAllowance allowance(_splitter.can_cut(piece.size()) ? update.tensor_allowance : SIZE_MAX);
      const Batch batch = _loader.load(piece, augmentation);
      const auto next =
          end < own.size() ? piece_at(own, end) : piece_at(_ranks.share_of(update.following_batch), 0);
      if (!next.empty()) _loader.prefetch(next, augmentation);
      add_piece(update, batch, loss);
    });
    if (needed) {
      // A backward pass that broke off has added part of its gradient, so the whole update starts again.
      _splitter.shrink(shape, begin, end, *needed);
      _weights.restore_buffers(/*only_frozen=*/false);
    }
    begin = needed ? 0 : end;
  }
  _splitter.announce(shape, _couples_batch
                                ? " Batch statistics now come from each piece, so results differ a little."
                                : " The gradient is the same, but for the draws of any dropout.");
  return loss;
}

void Learner::add_piece(const Update& update, const Batch& piece, Scores& loss) {
  const std::vector<LossTerm> terms = _task.forward(piece).loss;
  const auto count = [&](const std::string& unit) { return _dataset.count(unit, update.batch); };
  std::vector<at::Tensor> sums;
  std::vector<at::Tensor> factors;
  for (const LossTerm& term : terms) {
    _couples_batch = _couples_batch || term.couples_batch;
    if (!term.sum.requires_grad()) continue;
    sums.push_back(term.sum);
    factors.push_back(at::full_like(term.sum, term.weight / std::max(count(term.per), 1e-30)));
  }
  if (!sums.empty()) torch::autograd::backward(sums, factors);
  add_loss_terms(terms, count, loss);
}

void Learner::swap_average() const {
  if (_average) _average->swap();
}

NamedTensors Learner::state() const {
  NamedTensors state;
  _optimizer->name_state(state);
  if (_average) _average->name_parts("unaveraged/", state);
  return state;
}

}  // namespace zoo
