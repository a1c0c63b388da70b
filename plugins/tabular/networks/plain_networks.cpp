#include "plugins/tabular/networks/plain_networks.h"

#include <ATen/ATen.h>

#include <optional>

#include "models/tables/bags.h"
#include "models/tables/realmlp.h"
#include "plugins/tabular/networks/feature_parts.h"
#include "plugins/tabular/onnx/layers.h"

namespace zoo::tabular {
namespace {

constexpr double category_deviation = 0.3;

class PlainNetwork : public Network {
 protected:
  PlainNetwork(const Schema& schema, std::int64_t width, bool clips_numbers) : parts(schema, clips_numbers) {
    for (const FeatureParts::Text& text : parts.texts) {
      _bags.push_back(register_module(cat("text", _bags.size()),
                                      std::make_shared<tables::NgramBag>(text.column->rarities, width)));
    }
  }

  /// Each [rows, width].
  std::vector<at::Tensor> texts(const at::Tensor& features) const {
    std::vector<at::Tensor> vectors;
    vectors.reserve(_bags.size());
    for (const auto& [column, first] : parts.texts) {
      const at::Tensor codes = features.narrow(1, first, static_cast<std::int64_t>(column->slots));
      vectors.push_back((*_bags[vectors.size()])(codes));
    }
    return vectors;
  }

  FeatureParts parts;

 private:
  std::vector<std::shared_ptr<tables::NgramBag>> _bags;
};

class LinearNetwork : public PlainNetwork {
 public:
  LinearNetwork(const Schema& schema, bool clips_numbers)
      : PlainNetwork(schema, schema.output_count(), clips_numbers),
        _slopes(register_parameter(
            "slopes", at::zeros({parts.number_count + parts.flag_count, schema.output_count()}))),
        _levels(register_parameter("levels", at::zeros({parts.entry_count, schema.output_count()}))),
        _bias(register_parameter("bias", at::tensor(schema.typical_outputs()).to(at::kFloat))) {}

  Output forward(const at::Tensor& features) const override {
    // A text's vector has small parts, so its weights must grow larger than the others in as many steps.
    constexpr double text_gain = 8;
    const at::Tensor entries = parts.categories(features);
    at::Tensor sum = at::addmm(_bias, at::cat({parts.numbers(features), parts.flags(features)}, 1), _slopes) +
                     tables::sum_of_entries(_levels, entries, features.new_ones(entries.sizes()));
    for (const at::Tensor& text : texts(features)) sum = sum.add(text, text_gain);
    return {sum.unsqueeze(0)};
  }

  onnx::Value trace(const onnx::Value& features) const override {
    onnx::Graph& graph = *features.graph;
    onnx::Value sum = onnx::constant(graph, _bias);
    if (parts.number_count > 0) {
      std::vector<onnx::Value> inputs{parts.numbers(features)};
      if (parts.flag_count > 0) inputs.push_back(parts.flags(features));
      sum = sum + onnx::call("MatMul", {onnx::concat(inputs, 1), onnx::constant(graph, _slopes)});
    }
    if (parts.category_count > 0) {
      const onnx::Value entries = parts.categories(features);
      sum = sum + onnx::reduce("ReduceSum", gather(onnx::constant(graph, _levels), entries), 1);
    }
    return unsqueeze(sum, 0);
  }

 private:
  at::Tensor _slopes;
  at::Tensor _levels;
  at::Tensor _bias;
};

class RealMlpNetwork : public PlainNetwork {
 public:
  RealMlpNetwork(const ModelSettings& model, const Schema& schema)
      : PlainNetwork(schema, text_width, /*clips_numbers=*/true),
        _typical(at::tensor(schema.typical_outputs()).to(at::kFloat)) {
    _categories = register_parameter(
        "categories", at::randn({parts.entry_count, model.category_width}) * category_deviation);
    // Training never sees the unknown category, so it starts, and stays, in the middle of the others.
    _categories.detach().index_fill_(
        0, parts.categories(at::zeros({1, static_cast<std::int64_t>(schema.feature_count())}))[0], 0);
    const std::int64_t others = parts.flag_count + (parts.category_count * model.category_width) +
                                (std::ssize(parts.texts) * text_width);
    _model = register_module("model", std::make_shared<tables::RealMlp>(tables::RealMlp::Config{
                                          parts.number_count, others, model.mlp.layers, model.mlp.width,
                                          schema.output_count(), model.mlp.dropout}));
  }

  Output forward(const at::Tensor& features) const override {
    const at::Tensor entries = parts.categories(features).reshape({-1, 1});
    std::vector<at::Tensor> others = texts(features);
    others.push_back(parts.flags(features));
    others.push_back(tables::sum_of_entries(_categories, entries, features.new_ones(entries.sizes()))
                         .view({features.size(0), parts.category_count * _categories.size(1)}));
    return {((*_model)(parts.numbers(features), at::cat(others, 1)) + _typical.on(features.device()))
                .unsqueeze(0)};
  }

  onnx::Value trace(const onnx::Value& features) const override {
    onnx::Graph& graph = *features.graph;
    std::optional<onnx::Value> numbers;
    std::vector<onnx::Value> others;
    if (parts.number_count > 0) numbers = parts.numbers(features);
    if (parts.flag_count > 0) others.push_back(parts.flags(features));
    if (parts.category_count > 0) {
      const onnx::Value entries = parts.categories(features);
      others.push_back(onnx::call("Flatten", {gather(onnx::constant(graph, _categories), entries)}));
    }
    const onnx::Value output = onnx::trace(*_model, numbers, others);
    return unsqueeze(output + onnx::constant(graph, _typical.on(at::kCPU)), 0);
  }

 private:
  ops::Constant _typical;
  at::Tensor _categories;
  std::shared_ptr<tables::RealMlp> _model;
};

}  // namespace

std::shared_ptr<Network> make_linear(const Schema& schema, bool clips_numbers) {
  return std::make_shared<LinearNetwork>(schema, clips_numbers);
}

std::shared_ptr<Network> make_realmlp(const ModelSettings& model, const Schema& schema) {
  return std::make_shared<RealMlpNetwork>(model, schema);
}

}  // namespace zoo::tabular
