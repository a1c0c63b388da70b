#include "plugins/tabular/trees/tree_inputs.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "plugins/tabular/onnx/layers.h"
#include "zoo/memory.h"

namespace zoo::tabular {
namespace {

constexpr std::int64_t category_flags = 16;
constexpr std::int64_t text_flags = 128;
constexpr std::int64_t most_scores = 12;
constexpr double category_penalty = 3;
constexpr double text_penalty = 1;

}  // namespace

TreeInputs::TreeInputs(const Schema& schema) : _schema(schema) {
  for (const Target& target : schema.targets) _scores += target.width() == 2 ? 1 : target.width();
  _scores = std::min(_scores, most_scores);
  for (std::int64_t next = 0; const Column& column : schema.columns) {
    const std::int64_t first = std::exchange(next, next + static_cast<std::int64_t>(column.feature_count()));
    if (!column.is_numeric()) _tokens.push_back({&column, first});
    if (column.is_numeric()) _numbers.push_back(first);
    if (column.flags_missing) _numbers.push_back(first + 1);
  }
  _width = std::ssize(_numbers);
  for (Tokens& own : _tokens) {
    const bool is_text = own.column->is_free_text();
    const auto known = std::ssize(is_text ? own.column->ngrams : own.column->categories);
    own.first_input = _width;
    own.flags = known == 2 ? 1 : std::min(known, is_text ? text_flags : category_flags);
    own.flag_of = register_buffer(cat("flags", own.feature), at::full({known + 1}, own.flags, at::kInt));
    _width += own.flags;
    if (!is_text && known <= category_flags) continue;
    own.figures = register_buffer(cat("figures", own.feature), at::zeros({known + 1, _scores + 1}));
    _width += _scores + 1;
  }
}

TokenRows TreeInputs::rows_of(const Tokens& tokens, const at::Tensor& features) {
  const Column& column = *tokens.column;
  const std::int64_t stride = features.size(1);
  const float* cell = features.const_data_ptr<float>() + tokens.feature;
  TokenRows rows;
  for (std::int64_t left = features.size(0); left > 0; --left, cell += stride) {
    float squares = 0;
    for (const float code : std::span(cell, column.feature_count())) {
      if (code == 0) continue;
      const auto token = static_cast<std::uint32_t>(code);
      const float weight = column.is_free_text() ? column.rarities.at(token - 1) : 1;
      rows.entries.push_back({token, weight});
      squares += weight * weight;
    }
    for (auto& entry : std::span(rows.entries).subspan(rows.starts.back())) {
      entry.weight /= std::sqrt(squares);
    }
    rows.starts.push_back(rows.entries.size());
  }
  return rows;
}

at::Tensor TreeInputs::operator()(const at::Tensor& features) const {
  const at::Tensor given = features.contiguous();
  const std::int64_t count = given.size(0);
  at::Tensor inputs = at::zeros({count, _width});
  const auto in = given.accessor<float, 2>();
  auto out = inputs.accessor<float, 2>();
  for (std::int64_t row = 0; row < count; ++row) {
    for (std::int64_t input = 0; const std::int64_t feature : _numbers) out[row][input++] = in[row][feature];
  }
  for (const Tokens& own : _tokens) {
    const TokenRows rows = rows_of(own, given);
    const at::Tensor flag_of = own.flag_of.cpu();
    const at::Tensor figures = own.figures.defined() ? own.figures.cpu() : at::zeros({0, 0});
    const std::span flags(flag_of.const_data_ptr<std::int32_t>(), flag_of.size(0));
    const auto figure = figures.accessor<float, 2>();
    for (std::int64_t row = 0; row < count; ++row) {
      float* const first = &out[row][own.first_input];
      for (const auto& [token, weight] : rows[row]) {
        TORCH_CHECK(token < flags.size(), "a column has no category ", token);
        if (flags[token] >= 0 && flags[token] < own.flags) first[flags[token]] = 1;
        for (std::int64_t i = 0; i < figure.size(1); ++i) first[own.flags + i] += weight * figure[token][i];
      }
    }
  }
  return inputs;
}

onnx::Value TreeInputs::trace(const onnx::Value& features) const {
  std::vector<onnx::Value> pieces;
  if (!_numbers.empty()) pieces.push_back(columns_at(features, _numbers));
  for (const Tokens& own : _tokens) {
    at::Tensor inputs = (own.flag_of.cpu().unsqueeze(1) == at::arange(own.flags)).to(at::kFloat);
    if (own.figures.defined()) inputs = at::cat({inputs, own.figures.cpu()}, 1);
    inputs[0].zero_();  // An unknown category is no token.
    const onnx::Value codes = column_at(features, own.feature);
    pieces.push_back(gather(onnx::constant(*features.graph, inputs), codes));
  }
  return onnx::concat(pieces, 1);
}

at::Tensor TreeInputs::scored_labels(const at::Tensor& targets) const {
  std::vector<at::Tensor> labels;
  for (std::int64_t index = 0; const Target& target : _schema.targets) {
    const at::Tensor truth = targets.select(1, index++);
    if (!target.has_classes()) labels.push_back(truth);
    const at::Tensor commonest = at::tensor(target.typical).argsort(/*stable=*/true, 0, /*descending=*/true);
    for (std::int64_t rank = target.width() <= 2 ? 1 : 0; rank < std::min(target.width(), _scores + 1);
         ++rank) {
      labels.push_back((truth == commonest[rank]).to(at::kFloat));
    }
  }
  const at::Tensor all = at::stack(labels, 1).narrow(1, 0, _scores);
  return all - all.mean(0);
}

at::Tensor TreeInputs::fit(const at::Tensor& features, const at::Tensor& targets,
                           std::span<const std::uint8_t> parts) {
  const at::Tensor labels = scored_labels(targets).t().contiguous();
  std::vector<std::pair<std::int64_t, at::Tensor>> cross_fitted;
  for (const Tokens& own : _tokens) {
    require_memory(parts.size() * (own.column->feature_count() + 4) * 2 * sizeof(TokenRows::Entry));
    const TokenRows rows = rows_of(own, features);
    std::vector<float> counts(own.flag_of.size(0));
    for (const TokenRows::Entry& entry : rows.entries) ++counts[entry.token];
    const at::Tensor commonest = at::tensor(counts).argsort(/*stable=*/true, 0, /*descending=*/true);
    own.flag_of.copy_(commonest.argsort());
    if (!own.figures.defined()) continue;

    const bool is_text = own.column->is_free_text();
    own.figures.select(1, _scores).copy_(is_text ? at::ones(std::ssize(counts)) : at::tensor(counts));
    for (std::int64_t score = 0; score < _scores; ++score) {
      const TargetScores scores =
          fit_target_scores(rows, counts.size(), {labels[score].const_data_ptr<float>(), rows.size()}, parts,
                            is_text ? text_penalty : category_penalty);
      own.figures.select(1, score).copy_(at::tensor(scores.by_token));
      cross_fitted.emplace_back(own.first_input + own.flags + score, at::tensor(scores.by_row));
    }
  }
  at::Tensor inputs = (*this)(features);
  for (const auto& [input, scores] : cross_fitted) inputs.select(1, input).copy_(scores);
  return inputs;
}

}  // namespace zoo::tabular
