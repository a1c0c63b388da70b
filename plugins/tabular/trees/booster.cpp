#include "plugins/tabular/trees/booster.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "plugins/tabular/trees/objectives.h"
#include "zoo/companion.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"

namespace zoo::tabular {
namespace {

using Tree = tables::Forest::Tree;
using TreeFields = std::map<std::string_view, std::string_view>;

constexpr std::int64_t binning_cells = 1'000'000;
constexpr std::int64_t histogram_megabytes = 24;

const BoostingLibrary& boosting_library() {
  static const void* const table = load_companion("zoo_lightgbm");
  if (table == nullptr) throw InputError("this zoo was built without LightGBM, so it cannot train trees.");
  return *static_cast<const BoostingLibrary*>(table);
}

template <typename Number>
std::vector<Number> numbers_in(std::string_view text) {
  std::vector<Number> numbers;
  for (const char *next = text.data(), *end = next + text.size(); next < end; ++next) {
    const auto [after, error] = std::from_chars(next, end, numbers.emplace_back());
    TORCH_CHECK(error == std::errc(), "LightGBM wrote a tree that cannot be read");
    next = after;
  }
  return numbers;
}

/// A threshold lies midway between two training values, where a new value often falls, as 11 does between 10
/// and
/// 12. Rounding, which differs from reader to reader, must not pick its side.
float off_the_middle(double threshold) {
  return static_cast<float>(threshold + (4e-6 * std::max(std::abs(threshold), 1.0)));
}

/// In LightGBM's format a child is a split's number, or the complement of a leaf's.
Tree parse_tree(TreeFields& fields, std::int32_t output) {
  const auto features = numbers_in<std::int32_t>(fields["split_feature"]);
  const auto thresholds = numbers_in<double>(fields["threshold"]);
  const auto lefts = numbers_in<std::int32_t>(fields["left_child"]);
  const auto rights = numbers_in<std::int32_t>(fields["right_child"]);
  const auto leaves = numbers_in<double>(fields["leaf_value"]);
  Tree tree{.output = output};
  std::vector<std::int32_t> waiting{features.empty() ? ~0 : 0};
  for (std::int32_t place = 0; place < std::ssize(waiting); ++place) {
    const std::int32_t child = waiting[place];
    if (child < 0) {
      tree.nodes.push_back({0, INFINITY, place, static_cast<float>(leaves.at(-child - 1))});
      continue;
    }
    tree.nodes.push_back({features.at(child), off_the_middle(thresholds.at(child)),
                          static_cast<std::int32_t>(waiting.size()), 0});
    waiting.insert(waiting.end(), {lefts.at(child), rights.at(child)});
  }
  return tree;
}

std::vector<Tree> parse_trees(std::string_view text, std::int64_t width) {
  std::vector<Tree> trees;
  TreeFields fields;
  while (!text.empty() && !text.starts_with("end of trees")) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    fields[line.substr(0, equals)] = line.substr(equals + 1);
    if (!line.starts_with("shrinkage=")) continue;  // A tree's last line.
    // Of two classes, the trees are about the second.
    trees.push_back(
        parse_tree(fields, static_cast<std::int32_t>(width == 2 ? 1 : std::ssize(trees) % width)));
    fields.clear();
  }
  return trees;
}

std::span<const float> floats_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {tensor.const_data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace

Booster::Booster(const TreeSettings& settings, const Loss& loss, const Target& target,
                 const at::Tensor& inputs, const at::Tensor& labels, const at::Tensor& weights)
    : _width(target.width()) {
  const std::int64_t rows = inputs.size(0);
  const std::int64_t features = inputs.size(1);
  const std::int64_t sampled = std::clamp<std::int64_t>(binning_cells / features, 1000, 50'000);
  // A tiny table would otherwise get no split at all.
  const std::int64_t leaf_rows = std::clamp<std::int64_t>(rows / 10, 1, settings.leaf_rows);
  _parameters = cat(
      "objective=", objective_of(loss, _width).value_or(""), " num_leaves=", settings.leaves,
      " min_data_in_leaf=", leaf_rows, " lambda_l2=", settings.l2,
      " feature_fraction_bynode=", settings.column_share, " bagging_fraction=", settings.row_share,
      " bagging_freq=1 extra_trees=", settings.splits_at_random ? "true" : "false",
      " max_bin=", features > 200 ? 63 : 255, " bin_construct_sample_cnt=", sampled,
      " histogram_pool_size=", histogram_megabytes, " num_threads=", thread_count(),
      " max_delta_step=", target.has_classes() ? 4 : 0,
      " min_data_in_bin=1 feature_pre_filter=false use_missing=false deterministic=true force_col_wise=true"
      " metric=none verbosity=-1");
  // The budget does not see LightGBM's memory: bins, scores and gradients, the sample, and histograms.
  require_memory((rows * (features + 24 + (40 * _width))) + (std::min(sampled, rows) * features * 16) +
                 std::min(histogram_megabytes << 20U, settings.leaves * features * 4096));
  _rows = boosting_library().bin(floats_of(inputs), floats_of(labels), floats_of(weights), _parameters);
}

std::vector<Tree> Booster::next_trees(const at::Tensor& scores, std::uint64_t seed, double learning_rate) {
  if (learning_rate <= 0) return {};
  const at::Tensor start =
      (_width == 2 ? scores.select(1, 1) - scores.select(1, 0) : scores.t()).contiguous();
  const std::string parameters =
      cat(_parameters, " learning_rate=", learning_rate, " seed=", seed % INT32_MAX);
  return parse_trees(_rows->boost({start.const_data_ptr<double>(), static_cast<std::size_t>(start.numel())},
                                  parameters, rounds_per_step),
                     _width);
}

}  // namespace zoo::tabular
