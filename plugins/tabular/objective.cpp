#include "plugins/tabular/objective.h"

#include <ATen/ATen.h>

#include "plugins/tabular/onnx/operators.h"

namespace zoo::tabular {
namespace {

constexpr double unknown_label_loss = 36.04;  // As in the metric logloss.
/// Far beyond any training mean, and far from overflowing.
constexpr double most_log_ratio = 20;

}  // namespace

Objective::Objective(const Schema& schema, const Loss* loss)
    : _schema(schema),
      _loss(loss != nullptr
                ? *loss
                : default_loss(schema.has_classes() ? Loss::Kind::Classification : Loss::Kind::Regression)) {}

void Objective::choose_metrics(TaskTraits& traits) const {
  // Such a loss leaves the predictions' scale to chance, so their error says nothing.
  if (_loss.name == "correlation") {
    std::erase_if(traits.metrics,
                  [](const std::string& name) { return name == "rmse" || name == "mae" || name == "r2"; });
  }
  // The least squared error would pick the model that is nearest to the mean.
  if (_loss.name == "quantile") {
    traits.baseline = "always answering that quantile of the training rows";
    traits.outputs.emplace_back("level");
    traits.metrics.insert(traits.metrics.begin(), "pinball");
  }
}

at::Tensor Objective::truth(const Target& target, const at::Tensor& labels) const {
  if (!has_log_link(target)) return labels;
  const double mean = target.typical[0];
  return ((labels * (target.scale / mean)) + (target.centre / mean)).clamp_min(0);
}

LossTerm Objective::term(const at::Tensor& output, const Batch& batch, bool is_training) const {
  at::Tensor sum;
  for (std::int64_t index = 0, first = 0; const Target& target : _schema.targets) {
    at::Tensor own = output.narrow(2, std::exchange(first, first + target.width()), target.width());
    if (has_log_link(target)) own = own.clamp(-most_log_ratio, most_log_ratio);
    const at::Tensor labels = truth(target, batch.tensors.at("targets").select(1, index));
    const bool may_be_unknown = target.has_classes() && !is_training;
    at::Tensor losses = members_losses((target.has_classes() ? own : own.squeeze(2)).to(at::kFloat),
                                       may_be_unknown ? labels.clamp_max(target.width() - 1) : labels);
    if (may_be_unknown) losses = losses.masked_fill(labels >= target.width(), unknown_label_loss);
    if (batch.tensors.contains("weights")) losses = losses * batch.tensors.at("weights").select(1, index);
    sum = index++ == 0 ? losses.sum() : sum + losses.sum();
  }
  const double weight = 1 / static_cast<double>(output.size(0) * _schema.targets.size());
  return {.name = _loss.name, .sum = sum, .weight = weight, .couples_batch = _loss.couples_batch};
}

/// [members, rows]. Each member learns alone: the loss of their mean would let them cover for each other.
at::Tensor Objective::members_losses(const at::Tensor& output, const at::Tensor& target) const {
  const std::int64_t members = output.size(0);
  if (members > 1 && _loss.couples_batch) {
    std::vector<at::Tensor> losses = output.unbind();
    for (at::Tensor& loss : losses) loss = _loss.of_rows(loss, target);
    return at::stack(losses);
  }
  const at::Tensor losses =
      _loss.of_rows(output.flatten(0, 1), members > 1 ? target.repeat(members) : target);
  TORCH_CHECK(losses.numel() == members * target.size(0), "the loss ", _loss.name,
              " must give one value for each row");
  return losses.view({members, -1});
}

at::Tensor Objective::estimates(const at::Tensor& output) const {
  std::vector<at::Tensor> parts;
  parts.reserve(_schema.targets.size());
  for (std::int64_t first = 0; const Target& target : _schema.targets) {
    const at::Tensor own = output.narrow(2, std::exchange(first, first + target.width()), target.width());
    if (target.has_classes()) {
      parts.push_back(own.softmax(2, at::kFloat).mean(0).to(at::kDouble));
    } else if (has_log_link(target)) {
      parts.push_back(own.to(at::kDouble).clamp_max(most_log_ratio).exp().mean(0) * target.typical[0]);
    } else {
      parts.push_back((own.to(at::kDouble).mean(0) * target.scale) + target.centre);
    }
  }
  if (parts.empty()) return output[0].to(at::kDouble);
  return parts.size() == 1 ? parts[0] : at::cat(parts, 1);
}

onnx::Value Objective::estimates(const onnx::Value& output) const {
  const auto mean = [](const onnx::Value& members) { return onnx::reduce("ReduceMean", members, 0); };
  const onnx::Value all = cast(output, onnx::Type::Double);
  std::vector<onnx::Value> parts;
  parts.reserve(_schema.targets.size());
  for (std::int64_t first = 0; const Target& target : _schema.targets) {
    const onnx::Value own = slice(all, 2, first, first + target.width());
    first += target.width();
    if (target.has_classes()) {
      parts.push_back(mean(onnx::call("Softmax", {own})));
    } else if (has_log_link(target)) {
      parts.push_back(mean(onnx::call("Exp", {at_most(own, most_log_ratio)})) * target.typical[0]);
    } else {
      parts.push_back((mean(own) * target.scale) + target.centre);
    }
  }
  return parts.empty() ? mean(all) : onnx::concat(parts, 1);
}

at::Tensor Objective::output_for(const at::Tensor& estimates) const {
  std::vector<at::Tensor> parts;
  parts.reserve(_schema.targets.size());
  for (std::int64_t first = 0; const Target& target : _schema.targets) {
    const at::Tensor own = estimates.narrow(1, std::exchange(first, first + target.width()), target.width());
    if (target.has_classes() || has_log_link(target)) {
      parts.push_back((own / (target.has_classes() ? 1 : target.typical[0])).clamp_min(1e-30).log());
    } else {
      parts.push_back((own - target.centre) / target.scale);
    }
  }
  return at::cat(parts, 1).unsqueeze(0);
}

}  // namespace zoo::tabular
