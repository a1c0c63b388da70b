#include "plugins/nmt/padding.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "models/ops/buckets.h"
#include "models/ops/projected_loss.h"

namespace zoo::nmt {
namespace {

/// One tile of a GPU's attention. A batch with a longer sentence stays as it is.
constexpr std::int64_t longest_padded = 128;
/// Tokens times the square of the width. A layer's hundred launches take about as long as so much arithmetic.
constexpr std::int64_t most_padded_work = std::int64_t{1} << 30U;
constexpr std::int64_t most_padded_rows = 16'384;

struct PaddedShape {
  std::int64_t rows;
  std::int64_t sequences;
};

/// Each filler has from one token to `longest_padded`, on both sides.
PaddedShape shape_for(const ops::Ragged& source, const ops::Ragged& target) {
  const auto real = static_cast<std::int64_t>(source.size());
  const auto [shorter, longer] = std::minmax({source.rows(), target.rows()});
  for (PaddedShape shape{0, real};;) {
    shape.sequences = ops::bucket_of(shape.sequences + 1, 2);
    shape.rows = ops::bucket_of(longer + shape.sequences - real, 4);
    if (shape.rows - shorter <= longest_padded * (shape.sequences - real)) return shape;
  }
}

at::Tensor filled(const at::Tensor& tokens, std::int64_t rows, std::int64_t filler) {
  return at::constant_pad_nd(tokens, {0, rows - tokens.size(0)}, filler);
}

void add_fillers(ops::Ragged spans, const PaddedShape& shape, const std::string& side, Batch& batch) {
  batch.tensors[side + "_positions"] = filled(spans.positions(), shape.rows, 0);
  for (auto left = shape.sequences - static_cast<std::int64_t>(spans.size()); left > 0; --left) {
    spans.append((shape.rows - spans.rows()) / left);
  }
  batch.tensors[side + "_bounds"] = spans.bounds(at::kCPU);
}

}  // namespace

std::int64_t most_padded_tokens(const transformer::LayerConfig& config) {
  using transformer::Positions;
  const bool knows_distances =
      config.positions == Positions::Relative || config.positions == Positions::Buckets;
  if (knows_distances ||
      !ops::packs_attention(config.attention_width() / config.heads, config.attention_dropout)) {
    return 0;
  }
  return std::min(most_padded_work / (config.width * config.width), most_padded_rows);
}

Batch padded(Batch batch, std::int64_t most_tokens) {
  if (most_tokens == 0) return batch;
  const ops::Ragged source = spans_in(batch, "source");
  const ops::Ragged target = spans_in(batch, "target");
  if (source.size() == 0 || std::max(source.rows(), target.rows()) > most_tokens ||
      std::max(source.longest(), target.longest()) > longest_padded) {
    return batch;
  }
  const PaddedShape shape = shape_for(source, target);
  for (auto& [name, tokens] : batch.tensors) {
    tokens = filled(tokens, shape.rows, name == "target" ? ops::no_target : 0);
  }
  add_fillers(source, shape, "source", batch);
  add_fillers(target, shape, "target", batch);
  batch.on_cpu.clear();
  return batch;
}

ops::Ragged spans_in(const Batch& batch, const std::string& side) {
  if (!batch.on_cpu.empty()) return ops::Ragged(batch.on_cpu.at(side + "_lengths"));
  const at::Tensor& positions = batch.tensors.at(side + "_positions");
  return ops::Ragged::on_device(batch.tensors.at(side + "_bounds"), positions,
                                std::min(longest_padded, positions.size(0)));
}

}  // namespace zoo::nmt
