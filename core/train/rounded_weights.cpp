#include "core/train/rounded_weights.h"

#include <ATen/ATen.h>

#include "zoo/kernels.h"

namespace zoo {
namespace {

thread_local RoundedWeights* copies_in_use = nullptr;

}  // namespace

RoundedWeights::RoundedWeights(const torch::nn::Module& network, const Weights& weights, at::ScalarType type)
    : _exact(weights.trainable().flat()), _flat(_exact.to(type)) {
  for (const at::Tensor& weight : network.parameters()) _copies.try_emplace(weight.unsafeGetTensorImpl());
  const FlatTensors& trainable = weights.trainable();
  for (std::size_t i = 0; i < trainable.size(); ++i) {
    _copies[trainable.member(i).unsafeGetTensorImpl()] = trainable.part(_flat, i);
  }
}

at::Tensor RoundedWeights::find(const at::Tensor& weight) {
  const auto found = _copies.find(weight.unsafeGetTensorImpl());
  if (found == _copies.end()) return {};
  if (!found->second.defined()) found->second = weight.detach().to(_flat.scalar_type());
  return found->second;
}

RoundedWeights::Use::Use(RoundedWeights* copies) {
  copies_in_use = copies;
}

RoundedWeights::Use::~Use() {
  copies_in_use = nullptr;
}

at::Tensor rounded_weight(const at::Tensor& weight, at::ScalarType type) {
  const at::Tensor copy = copies_in_use == nullptr ? at::Tensor() : copies_in_use->find(weight);
  return copy.defined() && copy.scalar_type() == type ? copy : weight.detach().to(type);
}

}  // namespace zoo
