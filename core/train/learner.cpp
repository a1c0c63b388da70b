#include "core/train/learner.h"

#include <ATen/ATen.h>
#include <ATen/record_function.h>

#include <cmath>

#include "core/train/data.h"
#include "zoo/random.h"

namespace zoo {
namespace {

constexpr std::int64_t movement_interval = 50;

// The scale halves when the gradient overflows, and takes this many updates to double again.
constexpr double first_loss_scale = 8192;
constexpr double updates_per_doubling = 2000;

bool scales_loss() {
  return precision() == at::kHalf;
}

std::int64_t pieces_per_rank(const Model& model, std::int64_t rank_count) {
  const auto batch = read_settings<BatchSettings>(model.settings(), model.recipe().family->spec.cost_unit);
  return (batch.pieces + rank_count - 1) / rank_count;
}

}  // namespace

Learner::Learner(const Model& model, const Dataset& dataset, const Collective& job)
    : _task(model.task()),
      _dataset(dataset),
      _ranks(job),
      _seed(model.settings().integer("seed")),
      _granule(_task.traits().smallest_piece),
      _settings(read_settings<OptimizerSettings>(model.settings())),
      _weights(_task.network(), read_settings<WeightSettings>(model.settings()),
               rate_groups(model.settings())),
      _optimizer(make_optimizer(_settings, _weights)),
      _loss_scale(at::full({}, first_loss_scale, _weights.gradient().options())),
      _backprop(_task, dataset, _weights, _figures, scales_loss() ? _loss_scale : at::Tensor()),
      _feeder(dataset, _granule, pieces_per_rank(model, job.seat.size)) {
  if (const auto decay = read_settings<TrainerSettings>(model.settings()).ema_decay) {
    _average.emplace(_weights, *decay);
  }
  if (!job.is_alone()) _reducer.emplace(_weights, job);
}

PendingResult Learner::start(const Update& update) {
  if (!_task.network().is_training()) _task.network().train();
  _weights.remember_buffers();
  const at::Tensor& values = _weights.trainable().flat();
  at::Tensor clean;
  if (_settings.weight_noise && update.step >= _settings.weight_noise_start) {
    device().seed(Random({_seed, static_cast<std::uint64_t>(update.step)}).next());
    clean = values.clone();
    values.normal_(0, *_settings.weight_noise).add_(clean);
  }
  _backprop.prepare(update.batch);
  // A backward pass that broke off has added part of its gradient, so the whole update starts again.
  while (!find_gradient(update)) _weights.restore_buffers(/*only_frozen=*/false);
  if (clean.defined()) values.copy_(clean);

  RECORD_USER_SCOPE("optimiser");
  unscale_and_measure();

  const bool measures_movement = (update.step + 1) % movement_interval == 0;
  if (const std::optional<Gate> gate = judge()) {
    _optimizer->update(update.learning_rate, *gate);
    if (_average) _average->update(update.step + 1, *gate);
    if (measures_movement) _figures.movement().copy_(_weights.take_movement());
  }
  return [this, measures_movement, copy = device().download(_figures.all())] {
    return _figures.read(copy(), _settings.skip_norm, measures_movement);
  };
}

void Learner::unscale_and_measure() {
  const at::Tensor& gradient = _weights.gradient();
  if (scales_loss()) gradient.div_(_loss_scale);
  _figures.gradient_norm().copy_(gradient.dot(gradient).sqrt_());
  if (!scales_loss()) return;
  _figures.loss_scale().copy_(_loss_scale);
  const at::Tensor grown = (_loss_scale * std::exp2(1 / updates_per_doubling)).clamp_max(1 << 24);
  _loss_scale.copy_(at::where(_figures.gradient_norm() < INFINITY, grown, (_loss_scale / 2).clamp_min(1)));
}

std::optional<Gate> Learner::judge() {
  const at::Tensor& gradient = _weights.gradient();
  if (gradient.is_cpu()) {
    const StepResult result = _figures.read(_figures.all(), _settings.skip_norm, false);
    const bool is_sound = result.outcome == StepResult::Outcome::Applied;
    _weights.restore_buffers(/*only_frozen=*/is_sound);
    if (!is_sound) return std::nullopt;
    if (_settings.clip_norm && result.gradient_norm > *_settings.clip_norm) {
      gradient.mul_(*_settings.clip_norm / result.gradient_norm);
    }
    return Gate();
  }
  const at::Tensor is_sound =
      (_figures.loss().abs() < INFINITY) & (_figures.gradient_norm() < _settings.skip_norm);
  _weights.restore_buffers(/*only_frozen=*/is_sound);
  if (!_settings.clip_norm) return Gate(is_sound);
  return Gate(is_sound, (_figures.gradient_norm() / *_settings.clip_norm).clamp_min_(1));
}

std::span<const ExampleId> Learner::own_share(std::span<const ExampleId> batch) const {
  const auto [begin, end] = share_of(shape_of(_dataset, batch), _ranks.seat, _granule);
  return batch.subspan(begin, end - begin);
}

bool Learner::find_gradient(const Update& update) {
  // Chance depends on the step alone, so neither a retry nor a resumed run has a state to restore.
  device().seed(Random({_seed, static_cast<std::uint64_t>(update.step), _ranks.seat.rank}).next());
  _weights.gradient().zero_();
  _figures.clear();
  const std::span<const ExampleId> own = own_share(update.batch);
  bool has_failed =
      !_feeder.feed(own, own_share(update.following_batch), {_seed, static_cast<std::uint64_t>(update.epoch)},
                    update.tensor_allowance, [&](const Batch& piece, bool is_last) {
                      if (_reducer && is_last && !_backprop.may_replay(piece)) _reducer->expect_last_pass();
                      _backprop.run(piece);
                    });
  if (has_failed) _backprop.stop_replaying();
  if (_reducer) {
    const double share = static_cast<double>(own.size()) / static_cast<double>(update.batch.size());
    const std::vector<double> agreed =
        _reducer->finish(share, _figures.losses(), {has_failed ? 1.0 : 0.0, -splitter()->limit()});
    has_failed = agreed[0] > 0;
    splitter()->set_limit(-agreed[1]);
  }
  if (has_failed) return false;
  splitter()->announce(shape_of(_dataset, own),
                       _granule > 1 || _backprop.couples_batch()
                           ? " Batch statistics now come from each piece, so results differ a little."
                           : " The gradient is the same, but for the draws of any dropout.");
  return true;
}

void Learner::swap_average() const {
  if (_average) _average->swap();
}

NamedTensors Learner::state() const {
  NamedTensors state{{"loss_scale", _loss_scale}};
  _optimizer->name_state(state);
  if (_average) _average->name_parts("unaveraged/", state);
  return state;
}

}  // namespace zoo
