#include "core/train/weights.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>
#include <set>

#include "zoo/device.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using Members = std::vector<std::pair<std::string, at::Tensor>>;

/// Members start on cache lines, as tensors of their own would.
constexpr std::int64_t member_alignment = 16;

/// A shared tensor is frozen if any of its names is.
std::set<const void*> find_frozen(const torch::nn::Module& network, const WeightSettings& settings) {
  auto tensors = network.named_parameters();
  tensors.update(network.named_buffers());
  const std::vector<std::string> names = tensors.keys();
  std::set<std::string> chosen = require_names(settings.frozen, names, "trainer.freeze", "weight");
  chosen.merge(require_names(settings.always_frozen, names, "trainer.always_frozen", "weight"));
  std::set<const void*> frozen;
  for (const std::string& name : chosen) frozen.insert(tensors[name].unsafeGetTensorImpl());
  return frozen;
}

/// Of the trainable parameters that are in a group.
std::map<const void*, double> find_rate_factors(const torch::nn::Module& network,
                                                const std::vector<RateGroup>& groups) {
  const auto parameters = network.named_parameters();
  std::map<const void*, double> factors;
  for (const auto& [pattern, factor] : groups) {
    const std::size_t before = factors.size();
    for (const std::string& name :
         require_names({pattern}, parameters.keys(), "optimizer.lr_groups", "weight")) {
      if (parameters[name].requires_grad()) {
        factors.try_emplace(parameters[name].unsafeGetTensorImpl(), factor);
      }
    }
    if (factors.size() > before) continue;
    throw InputError(cat("optimizer.lr_groups: ", quote(pattern),
                         " has no effect, since its weights are all frozen or in an earlier group. ",
                         "If it is the preset's, give --optimizer.lr_groups none."));
  }
  return factors;
}

/// Each tensor once, under its first name.
Members distinct(const torch::OrderedDict<std::string, at::Tensor>& named) {
  std::set<const void*> seen;
  Members members;
  for (const auto& item : named) {
    if (seen.insert(item.value().unsafeGetTensorImpl()).second) {
      members.emplace_back(item.key(), item.value());
    }
  }
  return members;
}

}  // namespace

FlatTensors::FlatTensors(Members members, at::ScalarType type) : _members(std::move(members)), _offsets{0} {
  for (const auto& [name, tensor] : _members) {
    if (tensor.scalar_type() != type) {
      throw std::logic_error(cat(name, " is ", tensor.dtype(), ", not ", type));
    }
    _offsets.push_back(_offsets.back() +
                       ((tensor.numel() + member_alignment - 1) / member_alignment * member_alignment));
  }
  _flat = at::zeros({_offsets.back()}, at::dtype(type).device(compute_device()));
  for (std::size_t i = 0; i < _members.size(); ++i) {
    _members[i].second.set_data(part(_flat, i).copy_(_members[i].second.detach()));
  }
}

at::Tensor FlatTensors::part(const at::Tensor& buffer, std::size_t index) const {
  const at::Tensor& member = _members[index].second;
  return buffer.narrow(0, _offsets[index], member.numel()).view(member.sizes()).variable_data();
}

void FlatTensors::name_parts(const at::Tensor& buffer, const std::string& prefix, NamedTensors& views) const {
  for (std::size_t i = 0; i < _members.size(); ++i) views[prefix + _members[i].first] = part(buffer, i);
}

void FlatTensors::attach_gradients(const at::Tensor& buffer) const {
  for (std::size_t i = 0; i < _members.size(); ++i) _members[i].second.mutable_grad() = part(buffer, i);
}

Weights::Weights(torch::nn::Module& network, const WeightSettings& settings,
                 const std::vector<RateGroup>& groups) {
  const std::set<const void*> frozen_tensors = find_frozen(network, settings);
  const auto is_frozen = [&](const at::Tensor& tensor) {
    return frozen_tensors.contains(tensor.unsafeGetTensorImpl());
  };

  Members parameters = distinct(network.named_parameters());
  for (const auto& [name, tensor] : parameters) {
    if (is_frozen(tensor)) tensor.set_requires_grad(false);
    _total_count += tensor.numel();
    _frozen_count += tensor.requires_grad() ? 0 : tensor.numel();
  }
  std::erase_if(parameters, [](const auto& member) { return !member.second.requires_grad(); });
  if (parameters.empty()) {
    throw InputError("trainer.freeze: every weight is frozen, so there is nothing to train.");
  }
  const std::map<const void*, double> factors = find_rate_factors(network, groups);
  const auto factor_of = [&](const at::Tensor& tensor) {
    const auto found = factors.find(tensor.unsafeGetTensorImpl());
    return found == factors.end() ? 1 : found->second;
  };
  std::ranges::stable_sort(parameters, {}, [&](const auto& member) { return factor_of(member.second); });
  const std::size_t vectors = std::ranges::stable_partition(parameters, [](const auto& member) {
                                return member.second.dim() >= 2;
                              }).size();
  const std::size_t matrices = parameters.size() - vectors;
  _trainable = FlatTensors(std::move(parameters), at::kFloat);
  _matrix_size = _trainable.offset(matrices);
  for (std::size_t i = 0; i < _trainable.size(); ++i) {
    const double factor = factor_of(_trainable.member(i));
    if (_stretches.empty() || _stretches.back().rate_factor != factor) {
      _stretches.push_back({.begin = _trainable.offset(i), .rate_factor = factor});
    }
    _stretches.back().end = _trainable.offset(i + 1);
  }
  _gradient = at::zeros_like(_trainable.flat());
  _trainable.attach_gradients(_gradient);
  _last_sample = sample();

  std::map<std::pair<bool, at::ScalarType>, Members> kinds;
  for (auto& member : distinct(network.named_buffers())) {
    kinds[{is_frozen(member.second), member.second.scalar_type()}].push_back(std::move(member));
  }
  const auto add_group = [&](std::pair<bool, at::ScalarType> kind) {
    FlatTensors tensors(std::move(kinds[kind]), kind.second);
    kinds.erase(kind);
    at::Tensor remembered = tensors.flat().clone();
    _buffers.push_back({std::move(tensors), std::move(remembered), kind.first});
  };
  add_group({false, at::kFloat});
  while (!kinds.empty()) add_group(kinds.begin()->first);
}

void Weights::remember_buffers() const {
  for (const Buffers& buffers : _buffers) buffers.remembered.copy_(buffers.tensors.flat());
}

void Weights::restore_buffers(bool only_frozen) const {
  for (const Buffers& buffers : _buffers) {
    if (buffers.is_frozen || !only_frozen) buffers.tensors.flat().copy_(buffers.remembered);
  }
}

void Weights::restore_buffers(const at::Tensor& only_frozen) const {
  restore_buffers(true);
  for (const Buffers& buffers : _buffers) {
    at::Tensor values = buffers.tensors.flat();
    if (!buffers.is_frozen) at::where_out(values, only_frozen, values, buffers.remembered);
  }
}

at::Tensor Weights::sample() const {
  const std::int64_t size = _trainable.flat().numel();
  return _trainable.flat().slice(0, 0, size, (2 * (size >> 17)) + 1).clone();
}

at::Tensor Weights::take_movement() {
  const at::Tensor before = std::exchange(_last_sample, sample());
  return at::dist(_last_sample, before) / before.norm().clamp_min(1e-30);
}

std::string Weights::describe() const {
  return count_of(_total_count, "weight") +
         (_frozen_count > 0 ? cat(" (", with_commas(_frozen_count), " frozen)") : "");
}

MovingAverage::MovingAverage(const Weights& weights, double decay) : _decay(decay) {
  for (const FlatTensors* tensors : {&weights.trainable(), &weights.statistics()}) {
    _copies.emplace_back(tensors, tensors->flat().clone());
  }
}

void MovingAverage::update(std::int64_t updates, const Gate& gate) const {
  const auto count = static_cast<double>(updates);
  const double decay = std::min(_decay, (1 + count) / (10 + count));
  for (const auto& [tensors, copy] : _copies) gate.lerp(copy, tensors->flat(), 1 - decay);
}

void MovingAverage::swap() const {
  // By exclusive or, which needs no third copy and so cannot run out of memory half-way.
  for (const auto& [tensors, copy] : _copies) {
    const at::Tensor a = tensors->flat().view(at::kInt);
    const at::Tensor b = copy.view(at::kInt);
    a.bitwise_xor_(b);
    b.bitwise_xor_(a);
    a.bitwise_xor_(b);
  }
}

void MovingAverage::name_parts(const std::string& prefix, NamedTensors& views) const {
  for (const auto& [tensors, copy] : _copies) tensors->name_parts(copy, prefix, views);
}

}  // namespace zoo
