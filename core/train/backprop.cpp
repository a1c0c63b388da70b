#include "core/train/backprop.h"

#include <torch/autograd.h>

#include <algorithm>

#include "core/device/device.h"

namespace zoo {

Backprop::Backprop(Task& task, const Dataset& dataset, StepFigures& figures, at::Tensor loss_scale)
    : _task(task), _dataset(dataset), _figures(figures), _loss_scale(std::move(loss_scale)) {
  if (task.traits().is_replayable && !compute_device().is_cpu()) _graph.emplace();
}

void Backprop::run(const Batch& piece, std::span<const ExampleId> batch) {
  if (!_graph) {
    pass(piece, batch);
    return;
  }
  std::vector<double> counts;
  counts.reserve(_units.size());
  for (const std::string& unit : _units) counts.push_back(_dataset.count(unit, batch));
  _graph->run(piece, std::move(counts), [&](const Batch& given) { pass(given, batch); });
}

void Backprop::pass(const Batch& piece, std::span<const ExampleId> batch) {
  const std::vector<LossTerm> terms = [&] {
    const PrecisionScope scope;
    return _task.forward(piece).loss;
  }();
  std::vector<at::Tensor> sums;
  std::vector<at::Tensor> factors;
  for (const LossTerm& term : terms) {
    _couples_batch = _couples_batch || term.couples_batch;
    _units.insert(term.per);
    const double count = std::max(_dataset.count(term.per, batch), 1e-30);
    _figures.add(term, count, terms.size() == 1);
    if (!term.sum.requires_grad()) continue;
    sums.push_back(term.sum);
    factors.push_back(_loss_scale.defined() ? (_loss_scale * (term.weight / count)).expand_as(term.sum)
                                            : at::full_like(term.sum, term.weight / count));
  }
  if (!sums.empty()) torch::autograd::backward(sums, factors);
}

}  // namespace zoo
