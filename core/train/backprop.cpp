#include "core/train/backprop.h"

#include <ATen/record_function.h>
#include <torch/autograd.h>

#include <algorithm>

#include "core/device/device.h"

namespace zoo {

Backprop::Backprop(Task& task, const Dataset& dataset, const Weights& weights, StepFigures& figures,
                   at::Tensor loss_scale)
    : _task(task), _dataset(dataset), _figures(figures), _loss_scale(std::move(loss_scale)) {
  if (compute_device().is_cpu()) return;
  if (precision() != at::kFloat) _rounded.emplace(task.network(), weights, precision());
  if (!task.traits().is_replayable) return;
  Graphs::Tensors changed{weights.gradient(), figures.all()};
  for (const Weights::Buffers& buffers : weights.buffers()) changed.push_back(buffers.tensors.flat());
  _graphs.emplace("the training pass", std::move(changed));
}

void Backprop::prepare(std::span<const ExampleId> batch) {
  _batch = batch;
  if (_rounded) _rounded->refresh();
  for (const auto& [unit, share] : _shares) share.fill_(1 / count_of(unit));
}

void Backprop::run(const Batch& piece) {
  if (!_graphs || !may_replay(piece)) {
    pass(piece);
    return;
  }
  Graphs::Tensors inputs;
  inputs.reserve(piece.tensors.size());
  for (const auto& [name, tensor] : piece.tensors) inputs.push_back(tensor);
  RECORD_USER_SCOPE("pass as a graph");
  _graphs->run({}, inputs, [&](const Graphs::Tensors& given) {
    Batch own = piece;
    for (auto next = given.begin(); auto& [name, tensor] : own.tensors) tensor = *next++;
    pass(own);
    return Graphs::Tensors();
  });
}

void Backprop::stop_replaying() {
  if (_graphs) _graphs->stop();
}

double Backprop::count_of(const std::string& unit) const {
  return std::max(_dataset.count(unit, _batch), 1e-30);
}

const at::Tensor& Backprop::share_of(const std::string& unit) {
  if (!_shares.contains(unit)) _shares[unit] = at::full({}, 1 / count_of(unit), _figures.all().options());
  return _shares[unit];
}

void Backprop::pass(const Batch& piece) {
  std::vector<LossTerm> terms = [&] {
    RECORD_USER_SCOPE("forward");
    const PrecisionScope scope;
    const RoundedWeights::Use use(_rounded ? &*_rounded : nullptr);
    return _task.forward(piece).loss;
  }();
  std::vector<at::Tensor> sums;
  std::vector<at::Tensor> factors;
  for (LossTerm& term : terms) {
    _couples_batch = _couples_batch || term.couples_batch;
    if (_graphs) term.sum = term.sum * share_of(term.per);
    const double count = _graphs ? 1 : count_of(term.per);
    _figures.add(term, count, terms.size() == 1);
    if (!term.sum.requires_grad()) continue;
    sums.push_back(term.sum);
    factors.push_back(_loss_scale.defined() ? (_loss_scale * (term.weight / count)).expand_as(term.sum)
                                            : at::full_like(term.sum, term.weight / count));
  }
  RECORD_USER_SCOPE("backward");
  if (!sums.empty()) torch::autograd::backward(sums, factors);
}

}  // namespace zoo
