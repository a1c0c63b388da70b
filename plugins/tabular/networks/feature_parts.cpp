#include "plugins/tabular/networks/feature_parts.h"

#include <ATen/ATen.h>

#include "plugins/tabular/onnx/layers.h"
#include "plugins/tabular/soft_clip.h"

namespace zoo::tabular {
namespace {

ops::Constant places(const std::vector<std::int64_t>& values) {
  return ops::Constant(at::tensor(values, at::kLong));
}

}  // namespace

FeatureParts::FeatureParts(const Schema& schema, bool clips_numbers) {
  std::vector<std::int64_t> numbers;
  std::vector<std::int64_t> flags;
  std::vector<std::int64_t> categories;
  std::vector<std::int64_t> first_entries;
  std::vector<std::int64_t> first_knots;
  std::vector<float> last_bins;
  std::vector<float> at_knots;
  std::vector<float> squeezes;
  const auto add_category = [&](std::int64_t feature, std::int64_t entries) {
    categories.push_back(feature);
    first_entries.push_back(std::exchange(entry_count, entry_count + entries));
  };
  for (std::int64_t next = 0; const Column& column : schema.columns) {
    const std::int64_t first = std::exchange(next, next + static_cast<std::int64_t>(column.feature_count()));
    if (column.is_free_text()) texts.push_back({&column, first});
    if (column.is_categorical()) add_category(first, std::ssize(column.categories) + 1);
    if (!column.is_numeric()) continue;
    numbers.push_back(first);
    if (column.flags_missing) flags.push_back(first + 1);
    if (!column.edges.empty()) add_category(next - 1, std::ssize(column.edges) + 2);

    first_knots.push_back(std::ssize(at_knots));
    for (const double knot : column.knots) {
      at_knots.push_back(
          soft_clip((knot - column.centre) / column.scale, clips_numbers ? squeeze_of(schema) : 0));
    }
    if (column.knots.empty()) at_knots.insert(at_knots.end(), {0, 1});
    squeezes.push_back(clips_numbers || !column.knots.empty() ? 0 : squeeze_of(schema));
    last_bins.push_back(static_cast<float>(std::ssize(at_knots) - first_knots.back() - 2));
  }
  number_count = std::ssize(numbers);
  flag_count = std::ssize(flags);
  category_count = std::ssize(categories);
  _numbers = places(numbers);
  _flags = places(flags);
  _categories = places(categories);
  _first_entries = places(first_entries);
  _first_knots = places(first_knots);
  _last_bins = ops::Constant(at::tensor(last_bins, at::kFloat));
  _squeezes = ops::Constant(at::tensor(squeezes, at::kFloat));
  _at_knots = ops::Constant(at::tensor(at_knots, at::kFloat));
}

at::Tensor FeatureParts::numbers(const at::Tensor& features) const {
  const at::Device device = features.device();
  const at::Tensor given = features.index_select(1, _numbers.on(device));
  const at::Tensor own = given * (1 - (given.square() * _squeezes.on(device))).clamp_min_(1e-7).rsqrt_();
  const at::Tensor bin = own.floor().clamp_min_(0).minimum(_last_bins.on(device));
  const at::Tensor left = (bin.to(at::kLong) + _first_knots.on(device)).flatten();
  const at::Tensor& at_knots = _at_knots.on(device);
  return at::lerp(at_knots.index_select(0, left), at_knots.index_select(0, left + 1), (own - bin).flatten())
      .view(own.sizes());
}

at::Tensor FeatureParts::flags(const at::Tensor& features) const {
  return features.index_select(1, _flags.on(features.device()));
}

at::Tensor FeatureParts::categories(const at::Tensor& features) const {
  const at::Device device = features.device();
  return features.index_select(1, _categories.on(device)).to(at::kLong) + _first_entries.on(device);
}

onnx::Value FeatureParts::numbers(const onnx::Value& features) const {
  const onnx::Value squeezes = onnx::constant(*features.graph, _squeezes.on(at::kCPU));
  const onnx::Value given = columns_at(features, _numbers.on(at::kCPU));
  const onnx::Value own = given / square_root(at_least(1 - (given * given * squeezes), 1e-7));
  return interpolate(own, _at_knots.on(at::kCPU).unsqueeze(1), _first_knots.on(at::kCPU),
                     _last_bins.on(at::kCPU));
}

onnx::Value FeatureParts::flags(const onnx::Value& features) const {
  return columns_at(features, _flags.on(at::kCPU));
}

onnx::Value FeatureParts::categories(const onnx::Value& features) const {
  const onnx::Value codes = cast(columns_at(features, _categories.on(at::kCPU)), onnx::Type::Int64);
  return codes + onnx::constant(*features.graph, _first_entries.on(at::kCPU));
}

}  // namespace zoo::tabular
