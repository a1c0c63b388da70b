#pragma once

#include "models/teams/team.h"

namespace zoo::teams {

/// Replaces each row of logits by the gradient of its label-smoothed cross-entropy. A task is a row.
template <typename Number>
struct CrossEntropy : WideKernel {
  Number* logits;
  Index stride;
  const std::int64_t* targets;
  float* figures;  ///< [rows, 3]: smoothed, plain, correct
  Index classes;
  float smoothing;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    Number* z = logits + (row * stride);
    const Index target = targets[row];
    if (target < 0) {
      for (Index i = team.lane; i < classes; i += team.size) z[i] = static_cast<Number>(0.0F);
      for (Index i = team.lane; i < 3; i += team.size) figures[(3 * row) + i] = 0;
      return;
    }
    const auto own = static_cast<float>(z[target]);
    float top = -INFINITY;
    float sum = 0;
    for (Index i = team.lane; i < classes; i += team.size) {
      top = fmaxf(top, static_cast<float>(z[i]));
      sum += static_cast<float>(z[i]);
    }
    top = team.max(top);
    const float mean = team.sum(sum) / static_cast<float>(classes);
    float powers = 0;
    float ties = 0;  // Short numbers make them common.
    for (Index i = team.lane; i < classes; i += team.size) {
      powers += expf(static_cast<float>(z[i]) - top);
      ties += static_cast<float>(static_cast<float>(z[i]) == top);
    }
    ties = team.sum(ties);
    const float normaliser = top + logf(team.sum(powers));

    const float spread = smoothing / static_cast<float>(classes);
    for (Index i = team.lane; i < classes; i += team.size) {
      const float wanted = i == target ? 1 - smoothing + spread : spread;
      z[i] = static_cast<Number>(expf(static_cast<float>(z[i]) - normaliser) - wanted);
    }
    if (team.lane != 0) return;
    figures[3 * row] = normaliser - ((1 - smoothing) * own) - (smoothing * mean);
    figures[(3 * row) + 1] = normaliser - own;
    figures[(3 * row) + 2] = own == top ? 1 / ties : 0;
  }
};

/// CTC's loss, and its gradient, over the states blank, token, blank and so on. A task is a sequence.
struct CtcAlignment : WideKernel {
  static constexpr float never = -1e30F;

  const float* scores;               ///< [frames, width]: each state's log-probability.
  const std::int64_t* labels;        ///< [sequences, width]: each state's token.
  const std::int64_t* frame_bounds;  ///< [sequences + 1]
  const std::int64_t* state_counts;  ///< [sequences]
  float* reaching;                   ///< Scratch, as `scores`.
  float* leaving;                    ///< Scratch, as `scores`.
  float* gradient;                   ///< As `scores`, and zero at the start.
  float* losses;                     ///< [sequences]; 0 if the frames are too few.
  Index width;

  ZOO_ANYWHERE static float log_add(float a, float b, float c) {
    const float top = fmaxf(a, fmaxf(b, c));
    return top + logf(expf(a - top) + expf(b - top) + expf(c - top));
  }

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index sequence) const {
    const Index first = frame_bounds[sequence];
    const Index last = frame_bounds[sequence + 1] - 1;
    const Index states = state_counts[sequence];
    sweep(team, sequence, first, last, 1, reaching);
    sweep(team, sequence, last, first, -1, leaving);
    const float* start = leaving + (first * width);
    const float total = log_add(start[0], states > 1 ? start[1] : never, never);
    const bool is_impossible = total < never / 2;
    if (team.lane == 0) losses[sequence] = is_impossible ? 0 : -total;
    for (Index frame = first; frame <= last && !is_impossible; ++frame) {
      for (Index i = (frame * width) + team.lane; i < (frame * width) + states; i += team.size) {
        gradient[i] = -expf(reaching[i] + leaving[i] - scores[i] - total);
      }
    }
  }

  /// Sums the paths from one end to each state of each frame, that frame included.
  template <typename Team>
  ZOO_ANYWHERE void sweep(const Team& team, Index sequence, Index from, Index to, Index step,
                          float* sums) const {
    const Index states = state_counts[sequence];
    const std::int64_t* label = labels + (sequence * width);
    for (Index frame = from; frame != to + step; frame += step) {
      for (Index state = team.lane; state < states; state += team.size) {
        const Index behind = step > 0 ? state : states - 1 - state;  // How many states come before this one.
        float paths = behind < 2 ? 0 : never;
        if (frame != from) {
          const float* before = sums + ((frame - step) * width) + state;
          const bool may_jump = behind > 1 && label[state] != label[state - (2 * step)];
          paths = log_add(*before, behind > 0 ? before[-step] : never, may_jump ? before[-2 * step] : never);
        }
        sums[(frame * width) + state] = paths + scores[(frame * width) + state];
      }
      team.sync();
    }
  }
};

/// Packed sequences [rows, width], and a convolution's window over them.
struct Taps {
  const float* x;
  const std::int64_t* owners;  ///< [rows]: each one's sequence.
  Index rows;
  Index width;
  Index taps;

  ZOO_ANYWHERE bool reaches(Index row, Index other) const {
    return other >= 0 && other < rows && owners[other] == owners[row];
  }
};

/// A convolution of each channel alone. With the direction -1, it is that one's gradient. A task is a row.
struct Depthwise : Taps {
  const float* weight;  ///< [taps, width]
  float* y;
  Index direction;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    for (Index channel = team.lane; channel < width; channel += team.size) {
      float sum = 0;
      for (Index tap = 0; tap < taps; ++tap) {
        const Index other = row + (direction * (tap - (taps / 2)));
        if (reaches(row, other)) sum += x[(other * width) + channel] * weight[(tap * width) + channel];
      }
      y[(row * width) + channel] = sum;
    }
  }
};

/// A task is one tap over `span` rows.
struct DepthwiseWeightGradient : Taps {
  static constexpr Index span = 32;

  const float* given;
  float* partial;  ///< [spans, taps, width]

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const Index first = task / taps * span;
    const Index shift = (task % taps) - (taps / 2);
    for (Index channel = team.lane; channel < width; channel += team.size) {
      float sum = 0;
      for (Index row = first; row < first + span && row < rows; ++row) {
        if (reaches(row, row + shift)) {
          sum += given[(row * width) + channel] * x[((row + shift) * width) + channel];
        }
      }
      partial[(task * width) + channel] = sum;
    }
  }
};

}  // namespace zoo::teams
