#include "models/tables/embedder.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

namespace zoo::tables {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Embed : torch::autograd::Function<Embed> {
  /// `places` holds each table's feature.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& features, at::TensorList tables,
                            const std::vector<std::int64_t>& places) {
    const std::int64_t rows = features.size(0);
    const std::int64_t feature_count = features.size(1);
    std::int64_t columns = feature_count;
    for (const at::Tensor& table : tables) columns += table.size(1) - 1;
    at::Tensor embedded = at::empty({rows, columns}, features.options());

    const float* in = features.const_data_ptr<float>();
    float* out = embedded.data_ptr<float>();
    for (std::int64_t feature = 0, next = 0; feature < feature_count; ++feature) {
      if (next == std::ssize(places) || places[next] != feature) {
        for (std::int64_t row = 0; row < rows; ++row) {
          out[row * columns] = in[(row * feature_count) + feature];
        }
        ++out;
        continue;
      }
      const at::Tensor& table = tables[next++];
      const float* values = table.const_data_ptr<float>();
      const auto categories = static_cast<float>(table.size(0));
      const std::int64_t width = table.size(1);
      for (std::int64_t row = 0; row < rows; ++row) {
        const float code = in[(row * feature_count) + feature];
        TORCH_CHECK(code >= 0 && code < categories, "feature ", feature, " has no category ", code);
        const float* entry = values + (static_cast<std::int64_t>(code) * width);
        for (std::int64_t i = 0; i < width; ++i) out[(row * columns) + i] = entry[i];
      }
      out += width;
    }

    variable_list saved = tables.vec();
    saved.push_back(features);
    context->save_for_backward(saved);
    context->saved_data["places"] = places;
    return embedded;
  }

  static variable_list backward(AutogradContext* context, const variable_list& output_gradients) {
    const variable_list saved = context->get_saved_variables();
    const std::vector<std::int64_t> places = context->saved_data["places"].toIntVector();
    const at::Tensor gradient = output_gradients[0].contiguous();
    const std::int64_t rows = gradient.size(0);
    const std::int64_t columns = gradient.size(1);
    const std::int64_t feature_count = saved.back().size(1);

    variable_list gradients(places.size() + 2);  // For the features, the tables and the places.
    std::int64_t widening = 0;
    for (std::size_t table = 0; table < places.size(); ++table) {
      const std::int64_t width = saved[table].size(1);
      gradients[table + 1] = at::zeros_like(saved[table]);
      float* sums = gradients[table + 1].data_ptr<float>();
      const float* codes = saved.back().const_data_ptr<float>() + places[table];
      const float* in = gradient.const_data_ptr<float>() + places[table] + widening;
      for (std::int64_t row = 0; row < rows; ++row) {
        float* entry = sums + (static_cast<std::int64_t>(codes[row * feature_count]) * width);
        for (std::int64_t i = 0; i < width; ++i) entry[i] += in[(row * columns) + i];
      }
      widening += width - 1;
    }
    return gradients;
  }
};

}  // namespace

Lookup::Lookup(const std::vector<at::Tensor>& tables) {
  std::vector<std::int64_t> features;
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> order;
  for (std::int64_t feature = 0, start = 0; feature < std::ssize(tables); ++feature) {
    const at::Tensor& table = tables[feature];
    if (!table.defined()) {
      order.push_back(feature);
      continue;
    }
    for (std::int64_t column = 0; column < table.size(1); ++column) {
      order.push_back(std::ssize(tables) + std::ssize(features));
      features.push_back(feature);
      starts.push_back(start + column);
      strides.push_back(table.size(1));
    }
    start += table.numel();
  }
  _features = ops::Constant(at::tensor(features));
  _starts = ops::Constant(at::tensor(starts));
  _strides = ops::Constant(at::tensor(strides));
  _order = ops::Constant(at::tensor(order));
}

at::Tensor Lookup::reference(const at::Tensor& features, const std::vector<at::Tensor>& tables) const {
  std::vector<at::Tensor> entries;
  for (const at::Tensor& table : tables) {
    if (table.defined()) entries.push_back(table.flatten());
  }
  if (entries.empty()) return features;
  const at::Device device = features.device();
  const at::Tensor codes = features.detach().index_select(1, _features.on(device)).to(at::kLong);
  const at::Tensor places = (codes * _strides.on(device)) + _starts.on(device);
  const at::Tensor found = at::cat(entries).index_select(0, places.flatten()).view(places.sizes());
  return at::cat({features, found}, 1).index_select(1, _order.on(device));
}

at::Tensor Lookup::operator()(const at::Tensor& features, const std::vector<at::Tensor>& tables) const {
  if (!features.is_cpu() || features.scalar_type() != at::kFloat || features.requires_grad()) {
    return reference(features, tables);
  }
  std::vector<at::Tensor> present;
  std::vector<std::int64_t> places;
  for (std::int64_t feature = 0; feature < std::ssize(tables); ++feature) {
    if (!tables[feature].defined()) continue;
    present.push_back(tables[feature]);
    places.push_back(feature);
  }
  if (present.empty()) return features;
  return Embed::apply(features.contiguous(), at::TensorList(present), places);
}

}  // namespace zoo::tables
