#include "core/export/inverse.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "zoo/weights.h"

namespace zoo {
namespace {

/// Shows an importer the source, and keeps nothing.
class SourceView : public ForeignModel {
 public:
  SourceView(ModelSource& source, const Components& components) : _source(source), _components(components) {}

  std::optional<std::string> find_file(const std::string& name) override {
    std::optional<std::string> bytes = _source.find_file(name);
    if (bytes) files[name] = *bytes;
    return bytes;
  }
  bool has_tensor(const std::string& name) override { return _source.has_tensor(name); }
  at::Tensor tensor(const std::string& name) override { return _source.tensor(name); }
  void keep(const std::string& /*name*/, const at::Tensor& /*value*/) override {}
  const Components& components() const override { return _components; }

  Assets files;

 private:
  ModelSource& _source;
  const Components& _components;
};

/// Follows each kept tensor back to those that it was made of, and moves them to where they give `wanted`.
class Tracer : public SourceView {
 public:
  Tracer(const SourceView& view, const NamedTensors& wanted) : SourceView(view), _wanted(wanted) {}

  at::Tensor tensor(const std::string& name) override {
    // What the importer no longer holds can lead to nothing.
    std::erase_if(_given, [](const auto& given) { return given.second.use_count() == 1; });
    return _given.emplace_back(name, SourceView::tensor(name).detach().requires_grad_()).second;
  }

  void keep(const std::string& name, const at::Tensor& value) override {
    const auto wanted = _wanted.find(name);
    if (!value.requires_grad() || wanted == _wanted.end() || wanted->second.sizes() != value.sizes()) return;
    at::Tensor change;
    replace_weight(wanted->second, [&] { change = wanted->second - value.detach(); });
    const std::vector<at::Tensor> gains = pull_back(value, at::ones({}).expand_as(value));
    const std::vector<at::Tensor> pulled =
        change.any().item<bool>() ? pull_back(value, change) : std::vector<at::Tensor>(gains.size());
    for (std::size_t i = 0; i < _given.size(); ++i) {
      const auto& [source_name, original] = _given[i];
      if (gains[i].defined()) used.insert(source_name);
      if (!pulled[i].defined()) continue;
      // The change was multiplied by the gain on its way here, and should have been divided by it.
      changed[source_name] = (pulled[i] / gains[i].square()).nan_to_num_(0).add_(original.detach());
    }
  }

  NamedTensors changed;
  std::set<std::string> used;

 private:
  /// For each given tensor. Undefined for one that `value` does not depend on.
  std::vector<at::Tensor> pull_back(const at::Tensor& value, const at::Tensor& gradient) const {
    std::vector<at::Tensor> leaves;
    leaves.reserve(_given.size());
    for (const auto& [name, leaf] : _given) leaves.push_back(leaf);
    return torch::autograd::grad({value}, leaves, {gradient}, /*retain_graph=*/true, /*create_graph=*/false,
                                 /*allow_unused=*/true);
  }

  const NamedTensors& _wanted;
  std::vector<std::pair<std::string, at::Tensor>> _given;
};

/// Imports other tensors in place of the source's, and notes which of `wanted` they give.
class Checker : public SourceView {
 public:
  Checker(const SourceView& view, const NamedTensors& tensors, const NamedTensors& wanted)
      : SourceView(view), _tensors(tensors), _wanted(wanted) {}

  at::Tensor tensor(const std::string& name) override { return _tensors.at(name).to(at::kFloat); }

  void keep(const std::string& name, const at::Tensor& value) override {
    constexpr double rounding = 2e-6;
    const auto wanted = _wanted.find(name);
    if (wanted == _wanted.end() || !value.is_floating_point() || wanted->second.sizes() != value.sizes()) {
      return;
    }
    replace_weight(wanted->second, [&] {
      const auto error = (wanted->second - value).abs_().max().item<double>();
      if (error <= rounding * std::max(value.abs().max().item<double>(), 1.0)) reproduced.insert(name);
    });
  }

  std::set<std::string> reproduced;

 private:
  const NamedTensors& _tensors;
  const NamedTensors& _wanted;
};

/// A tied matrix may be stored under several names, of which the importer reads one.
at::Tensor follow_twin(const at::Tensor& unused, const NamedTensors& changed, ModelSource& source) {
  for (const auto& [name, tensor] : changed) {
    if (unused.dim() > 1 && unused.sizes() == tensor.sizes() && unused.equal(source.tensor(name))) {
      return tensor;
    }
  }
  return unused;
}

}  // namespace

InvertedModel invert_import(const Importer& importer, ModelSource& source, const Components& components,
                            const NamedTensors& wanted) {
  const SourceView view(source, components);
  InvertedModel result;
  {
    const at::AutoGradMode with_gradients(true);
    Tracer tracer(view, wanted);
    importer.convert(tracer);
    result.tensors = tracer.changed;
    for (const auto& [name, read] : source.readers()) {
      if (tracer.changed.contains(name)) continue;
      at::Tensor tensor = read();
      if (tensor.is_floating_point()) tensor = tensor.to(at::kFloat);
      const bool may_be_twin = tensor.is_floating_point() && !tracer.used.contains(name);
      result.tensors[name] = may_be_twin ? follow_twin(tensor, tracer.changed, source) : tensor;
    }
  }
  Checker checker(view, result.tensors, wanted);
  importer.convert(checker);
  for (const auto& [name, tensor] : wanted) {
    if (tensor.is_floating_point() && !checker.reproduced.contains(name)) result.lost.push_back(name);
  }
  return result;
}

ImportedModel describe_import(const Importer& importer, ModelSource& source, const Components& components,
                              Assets& files) {
  SourceView view(source, components);
  ImportedModel imported = importer.convert(view);
  files.merge(view.files);
  return imported;
}

}  // namespace zoo
