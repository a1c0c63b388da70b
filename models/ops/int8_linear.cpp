#include "models/ops/int8_linear.h"

#include <array>
#include <numeric>

#include "models/ops/fused.h"
#include "models/ops/scores.h"
#include "models/ops/workspace.h"
#include "zoo/parallel.h"
#include "zoo/weights.h"

namespace zoo::ops {
namespace {

/// As many rows as stay in the second cache, in bytes, while all the weights pass by.
constexpr std::int64_t block_bytes = 128 << 10;
constexpr std::int64_t least_block_rows = 96;

/// Calls `visit(first, rows)` with a copy of each strip's rows in [begin, end).
template <typename Visit>
void read_strips(const at::Tensor& weight, std::int64_t begin, std::int64_t end, const Visit& visit) {
  std::vector<float> room(kernels::strip_width * weight.size(1));
  for (std::int64_t strip = begin; strip < end; ++strip) {
    const std::int64_t first = strip * kernels::strip_width;
    const std::int64_t count = std::min(kernels::strip_width, weight.size(0) - first);
    read_rows(weight, first, count, room.data());
    for (std::int64_t row = 0; row < count; ++row) visit(first + row, &room[row * weight.size(1)]);
  }
}

/// The root of each column's root mean square, and never zero. That shares a column's size between the
/// weights and the inputs, which gives the least error if nothing is known of those.
std::vector<float> balance_of(const at::Tensor& weight) {
  constexpr std::int64_t most_strips = 32;  // A sample is enough.
  const std::int64_t strips = kernels::parts_of(weight.size(0), kernels::strip_width);
  const kernels::Kernels kernels = kernels::best_kernels();
  std::vector<float> sizes(weight.size(1));
  float rows = 0;
  for (std::int64_t strip = 0; strip < strips; strip += kernels::parts_of(strips, most_strips)) {
    read_strips(weight, strip, strip + 1, [&](std::int64_t, const float* row) {
      kernels.add_products(row, row, std::ssize(sizes), sizes.data());
      ++rows;
    });
  }
  const float least = std::max(std::ranges::max(sizes) * 1e-8F, 1e-24F);
  for (float& size : sizes) size = std::sqrt(std::sqrt(std::max(size, least) / rows));
  return sizes;
}

}  // namespace

Int8Matrix quantise_weight(const at::Tensor& weight, const at::Tensor& bias) {
  Int8Matrix matrix(weight.size(0), weight.size(1), balance_of(weight));
  const at::Tensor plain_bias = bias.defined() ? bias.contiguous() : at::zeros({weight.size(0)});
  const float* biases = plain_bias.const_data_ptr<float>();
  parallel_parts(matrix.strips(), part_count(matrix.strips(), 2),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   read_strips(weight, begin, end, [&](std::int64_t output, const float* row) {
                     matrix.set_row(output, row, biases[output]);
                   });
                 });
  return matrix;
}

at::Tensor int8_linear(const at::Tensor& x, const Int8Matrix& weight, const Epilogue& epilogue) {
  const std::int64_t inputs = weight.inputs();
  const std::int64_t outputs = weight.outputs();
  TORCH_CHECK(x.size(-1) == inputs, "linear: ", x.sizes(), " does not fit ", inputs, " inputs");
  at::DimVector shape(x.sizes());
  shape.back() = outputs;
  TORCH_CHECK(!epilogue.residual.defined() || epilogue.residual.sizes() == at::IntArrayRef(shape),
              "linear: the residual has another shape");
  const at::Tensor plain = x.contiguous();
  const at::Tensor residual = epilogue.residual.defined() ? epilogue.residual.contiguous() : at::Tensor();
  at::Tensor y = scratch(shape);

  const std::int64_t rows = x.numel() / inputs;
  const std::int64_t row_bytes = weight.row_bytes();
  const auto quantise = [&, in = plain.const_data_ptr<float>()](std::int64_t begin, std::int64_t end,
                                                                std::int8_t* to) {
    for (std::int64_t row = begin; row < end; ++row, to += row_bytes) {
      weight.quantise(in + (row * inputs), to);
    }
  };
  const auto output_from = [&, out = y.data_ptr<float>(), added = data_or_null(residual)](std::int64_t row) {
    return Int8Output{{out + (row * outputs), outputs},
                      epilogue.activation,
                      {added == nullptr ? nullptr : added + (row * outputs), outputs}};
  };

  // Weights come from memory, which takes as long as multiplying them by a few rows.
  const auto threads =
      static_cast<std::int64_t>(part_count(std::max<std::int64_t>(rows, 4) * inputs * outputs, 1U << 19U));
  if (threads == 1 || rows >= threads * least_block_rows) {
    const std::int64_t most_rows = std::max(block_bytes / row_bytes, least_block_rows);
    const std::int64_t blocks = kernels::round_up(kernels::parts_of(rows, most_rows), threads);
    const at::Tensor room = scratch({threads, std::min(most_rows, rows), row_bytes}, at::kChar);
    parallel_parts(blocks, threads, [&](std::int64_t part, std::int64_t begin, std::int64_t end) {
      std::int8_t* bytes = room.data_ptr<std::int8_t>() + (part * room.stride(0));
      for (std::int64_t block = begin; block < end; ++block) {
        const std::int64_t first = rows * block / blocks;
        const std::int64_t last = rows * (block + 1) / blocks;
        quantise(first, last, bytes);
        weight.multiply(bytes, last - first, output_from(first));
      }
    });
    return y;
  }

  // With few rows, each thread takes them all, and reads only its share of the weights.
  const at::Tensor room = scratch({rows, row_bytes}, at::kChar);
  std::int8_t* bytes = room.data_ptr<std::int8_t>();
  parallel_parts(rows, part_count(x.numel(), 1U << 12U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   quantise(begin, end, bytes + (begin * row_bytes));
                 });
  parallel_parts(weight.strips(), std::min(threads, weight.strips()),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   weight.multiply(bytes, rows, output_from(0), begin, end);
                 });
  return y;
}

void refine_highest(const at::Tensor& y, const at::Tensor& x, const at::Tensor& weight,
                    const at::Tensor& bias) {
  constexpr std::size_t most_refined = 8;
  constexpr float most_behind = 6;  // In nats.
  const at::Tensor inputs = x.contiguous();
  const std::int64_t outputs = weight.size(0);
  const std::int64_t width = weight.size(1);
  const float* biases = data_or_null(bias);
  parallel_parts(y.numel() / outputs, part_count(y.numel(), 1U << 16U),
                 [&](std::size_t, std::int64_t begin, std::int64_t end) {
                   std::vector<float> weights(width);
                   for (std::int64_t row = begin; row < end; ++row) {
                     const std::span scores(y.data_ptr<float>() + (row * outputs), outputs);
                     std::array<ScoredToken, most_refined> best;
                     pick_best(scores, best);
                     for (const auto [token, score] : best) {
                       if (score <= best[0].score - most_behind) break;
                       read_rows(weight, token, 1, weights.data());
                       scores[token] = std::transform_reduce(weights.begin(), weights.end(),
                                                             inputs.const_data_ptr<float>() + (row * width),
                                                             biases == nullptr ? 0.0F : biases[token]);
                     }
                   }
                 });
}

}  // namespace zoo::ops
