#pragma once

#include "models/teams/team.h"

namespace zoo::teams {

/// Sparsemax or entmax 1.5. A task is a row.
struct SparseSelect {
  const float* logits;
  float* mask;
  Index width;
  bool is_entmax;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    const float* z = logits + (row * width);
    const float scale = is_entmax ? 0.5F : 1.0F;
    float top = -INFINITY;
    for (Index i = team.lane; i < width; i += team.size) top = fmaxf(top, z[i]);
    top = team.max(top);

    // The mask's sum is convex in the threshold, so Newton's method climbs to it from below, without sorting.
    float threshold = -1;
    for (int round = 0; round < 64; ++round) {
      float total = 0;
      float slope = 0;
      for (Index i = team.lane; i < width; i += team.size) {
        const float excess = ((z[i] - top) * scale) - threshold;
        if (excess <= 0) continue;
        total += is_entmax ? excess * excess : excess;
        slope += is_entmax ? 2 * excess : 1;
      }
      const float next = threshold + ((team.sum(total) - 1) / team.sum(slope));
      if (!(next > threshold)) break;
      threshold = next;
    }
    for (Index i = team.lane; i < width; i += team.size) {
      const float excess = ((z[i] - top) * scale) - threshold;
      const float kept = excess < 0 ? 0 : excess;  // Unlike fmaxf, this lets NaN through.
      mask[(row * width) + i] = is_entmax ? kept * kept : kept;
    }
  }
};

struct SparseSelectBackward {
  const float* mask;
  const float* given;
  float* gradient;
  Index width;
  bool is_entmax;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index row) const {
    const Index end = (row + 1) * width;
    float weighted = 0;
    float total = 0;
    for (Index i = (row * width) + team.lane; i < end; i += team.size) {
      weighted += slope(i) * given[i];
      total += slope(i);
    }
    const float mean = team.sum(weighted) / team.sum(total);
    for (Index i = (row * width) + team.lane; i < end; i += team.size) {
      gradient[i] = slope(i) * (given[i] - mean);
    }
  }

  ZOO_ANYWHERE float slope(Index i) const {
    return is_entmax ? sqrtf(mask[i]) : static_cast<float>(mask[i] > 0);
  }
};

}  // namespace zoo::teams
