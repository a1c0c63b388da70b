#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "models/ops/linear.h"
#include "models/speech/token_times.h"
#include "models/transformer/decoder.h"
#include "zoo/device.h"
#include "zoo/turns.h"

namespace zoo::speech {
namespace {

constexpr std::int64_t median_width = 7;
constexpr std::int64_t logit_rows_at_once = 32;

/// By half a bubble sort, which has no branches and so is vectorised.
float median_at(const float* first) {
  std::array<float, median_width> values{};
#pragma GCC unroll 7
  for (std::int64_t i = 0; i < median_width; ++i) values[i] = first[i];
#pragma GCC unroll 7
  for (std::int64_t sorted = 0; sorted <= median_width / 2; ++sorted) {
#pragma GCC unroll 7
    for (std::int64_t i = median_width - 1; i > sorted; --i) {
      const float low = std::min(values[i - 1], values[i]);
      values[i] = std::max(values[i - 1], values[i]);
      values[i - 1] = low;
    }
  }
  return values[median_width / 2];
}

/// Adds a running median of each row, which is mirrored at its ends.
void add_smoothed(const at::Tensor& rows, const at::Tensor& sums) {
  const std::int64_t last = rows.size(1) - 1;
  std::vector<float> mirrored(last + median_width);
  for (std::int64_t row = 0; row < rows.size(0); ++row) {
    const float* values = rows.const_data_ptr<float>() + (row * rows.stride(0));
    for (std::int64_t i = 0; i < std::ssize(mirrored); ++i) {
      mirrored[i] =
          values[std::max<std::int64_t>(last - std::abs(last - std::abs(i - (median_width / 2))), 0)];
    }
    float* sum = sums.data_ptr<float>() + (row * sums.stride(0));
    for (std::int64_t frame = 0; frame <= last; ++frame) sum[frame] += median_at(&mirrored[frame]);
  }
}

/// From a head's scores [tokens, frames]: by how much each token attends to a frame more than the others do.
at::Tensor standardised(const at::Tensor& scores) {
  const at::Tensor weights = scores.softmax(1, at::kFloat);
  weights.sub_(weights.mean(0));
  return weights.div_(weights.square().mean(0).sqrt_().clamp_min_(1e-18));
}

/// The frame at which each row is entered, on the path from corner to corner of `fit` [tokens, frames] that
/// has the highest sum. It overwrites `fit`.
std::vector<std::int64_t> warp(const at::Tensor& fit) {
  auto sums = fit.accessor<float, 2>();
  const auto sum_at = [&](std::int64_t row, std::int64_t frame) {
    return row < 0 || frame < 0 ? -INFINITY : sums[row][frame];
  };
  for (std::int64_t row = 0; row < sums.size(0); ++row) {
    for (std::int64_t frame = row == 0 ? 1 : 0; frame < sums.size(1); ++frame) {
      sums[row][frame] +=
          std::max({sum_at(row - 1, frame - 1), sum_at(row - 1, frame), sum_at(row, frame - 1)});
    }
  }
  std::vector<std::int64_t> entries(sums.size(0));
  for (std::int64_t row = sums.size(0) - 1, frame = sums.size(1) - 1; row > 0; --row) {
    while (frame > 0 && sums[row][frame - 1] >= std::max(sums[row - 1][frame - 1], sums[row - 1][frame])) {
      --frame;
    }
    entries[row] = frame;
    if (frame > 0 && sums[row - 1][frame - 1] >= sums[row - 1][frame]) --frame;
  }
  return entries;
}

/// Of each of `tokens` among those below `end`, given the states that predict them.
at::Tensor probabilities_of(const transformer::Decoder& decoder, const at::Tensor& states,
                            const at::Tensor& tokens, search::Token end) {
  std::vector<at::Tensor> parts;
  for (std::int64_t first = 0; first < tokens.size(0); first += logit_rows_at_once) {
    const auto part_of = [&](const at::Tensor& all) {
      return all.slice(0, first, first + logit_rows_at_once);
    };
    const at::Tensor logits = decoder.logits(part_of(states)).narrow(1, 0, end);
    parts.push_back(logits.softmax(1, at::kFloat).gather(1, part_of(tokens).unsqueeze(1)));
  }
  return at::cat(parts).cpu();
}

}  // namespace

std::vector<TimedToken> align_by_attention(const Decoder& decoder, const at::Tensor& memory,
                                           std::int64_t frames, const Dictation& dictation,
                                           std::span<const AttentionHead> heads) {
  const transformer::Decoder* stack = decoder.as_transformer();
  TORCH_CHECK(stack != nullptr, "only a Transformer's attention can time tokens");
  const std::int64_t count = std::ssize(dictation.text);
  if (count == 0) return {};
  give_way();
  std::vector<search::Token> read = dictation.prompt;
  read.insert(read.end(), dictation.text.begin(), dictation.text.end());
  read.push_back(dictation.end);
  const at::Tensor tokens = to_device(at::tensor(read), memory.device());

  // A token is listened for in the row before its own, and the end in that of the last.
  const std::int64_t first = std::ssize(dictation.prompt) - 1;
  const at::Tensor fit = at::zeros({count + 1, frames});
  std::int64_t layer = 0;
  const auto watch = [&](const at::Tensor& queries, const at::Tensor& keys) {
    for (const AttentionHead& head : heads) {
      if (head[0] != layer) continue;
      const at::Tensor scores = ops::linear(queries[head[1]], keys[head[1]].narrow(0, 0, frames));
      add_smoothed(standardised(scores).narrow(0, first, count + 1).cpu(), fit);
    }
    ++layer;
  };
  const at::Tensor states = (*stack)({tokens, ops::Ragged(std::vector{tokens.size(0)})},
                                     {memory, ops::Ragged(std::vector{memory.size(0)})}, watch);
  const at::Tensor probabilities = probabilities_of(*stack, states.narrow(0, first, count),
                                                    tokens.narrow(0, first + 1, count), dictation.end);
  const std::vector<std::int64_t> entries = warp(fit);
  std::vector<TimedToken> timed(count);
  for (std::int64_t i = 0; i < count; ++i) {
    timed[i] = {entries[i], entries[i + 1], probabilities.const_data_ptr<float>()[i]};
  }
  return timed;
}

}  // namespace zoo::speech
