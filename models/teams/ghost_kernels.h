#pragma once

#include "models/teams/team.h"

namespace zoo::teams {

/// Batch norm within each ghost batch of `x` [rows, channels]. If it is gated, the first half of the channels
/// is then multiplied by the sigmoid of the second. A task is one output channel of one ghost.
struct Ghosts {
  const float* x;
  const float* weight;
  const float* bias;
  float* moments;  ///< [ghosts, 2, channels]: means, then variances.
  Index rows;
  Index channels;
  Index ghosts;
  Index ghost_rows;  ///< The last ghost takes what is left.
  float epsilon;
  bool is_gated;

  /// One channel of one ghost.
  struct Column {
    Index index;
    float mean;
    float inverse_deviation;
  };

  ZOO_ANYWHERE Index outputs() const { return is_gated ? channels / 2 : channels; }
  ZOO_ANYWHERE Index begin(Index ghost) const { return ghost * ghost_rows; }
  ZOO_ANYWHERE Index end(Index ghost) const { return ghost + 1 == ghosts ? rows : begin(ghost + 1); }
  ZOO_ANYWHERE float count(Index ghost) const { return static_cast<float>(end(ghost) - begin(ghost)); }
  ZOO_ANYWHERE Index slot(Index ghost, Index which, Index channel) const {
    return (((2 * ghost) + which) * channels) + channel;
  }

  ZOO_ANYWHERE Column column(Index ghost, Index channel) const {
    return {channel, moments[slot(ghost, 0, channel)], 1 / sqrtf(moments[slot(ghost, 1, channel)] + epsilon)};
  }
  ZOO_ANYWHERE float standard(Index row, const Column& of) const {
    return (x[(row * channels) + of.index] - of.mean) * of.inverse_deviation;
  }
  ZOO_ANYWHERE float normed(Index row, const Column& of) const {
    return (standard(row, of) * weight[of.index]) + bias[of.index];
  }
  ZOO_ANYWHERE float opening(Index row, const Column& gate) const {
    return 1 / (1 + expf(-normed(row, gate)));
  }
};

struct GhostNorm : Ghosts {
  float* y;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const Index ghost = task / outputs();
    const Column value = measure(team, ghost, task % outputs());
    const Column gate = is_gated ? measure(team, ghost, value.index + outputs()) : value;
    for (Index row = begin(ghost) + team.lane; row < end(ghost); row += team.size) {
      y[(row * outputs()) + value.index] = normed(row, value) * (is_gated ? opening(row, gate) : 1);
    }
  }

  template <typename Team>
  ZOO_ANYWHERE Column measure(const Team& team, Index ghost, Index channel) const {
    const Index first = begin(ghost) + team.lane;
    float sum = 0;
    for (Index row = first; row < end(ghost); row += team.size) sum += x[(row * channels) + channel];
    const float mean = team.sum(sum) / count(ghost);
    float squares = 0;
    for (Index row = first; row < end(ghost); row += team.size) {
      const float deviation = x[(row * channels) + channel] - mean;
      squares += deviation * deviation;
    }
    const float variance = team.sum(squares) / count(ghost);
    if (team.lane == 0) {
      moments[slot(ghost, 0, channel)] = mean;
      moments[slot(ghost, 1, channel)] = variance;
    }
    return {channel, mean, 1 / sqrtf(variance + epsilon)};
  }
};

/// Moves the running statistics by one ghost after the other. A task is `span` channels.
struct GhostStatistics : Ghosts {
  static constexpr Index span = 32;

  float* running_mean;
  float* running_variance;
  std::int64_t* batches_tracked;
  float momentum;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    if (task == 0 && team.lane == 0) *batches_tracked += ghosts;
    for (Index i = (task * span) + team.lane; i < (task + 1) * span && i < channels; i += team.size) {
      float mean = running_mean[i];
      float variance = running_variance[i];
      for (Index ghost = 0; ghost < ghosts; ++ghost) {
        mean += momentum * (moments[slot(ghost, 0, i)] - mean);
        variance += momentum * ((moments[slot(ghost, 1, i)] * count(ghost) / (count(ghost) - 1)) - variance);
      }
      running_mean[i] = mean;
      running_variance[i] = variance;
    }
  }
};

struct GhostNormBackward : Ghosts {
  const float* given;
  float* x_gradient;
  float* partial;  ///< As `moments`: each ghost's gradient of the weight, then of the bias.

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const Index ghost = task / outputs();
    const Column value = column(ghost, task % outputs());
    const Column gate = is_gated ? column(ghost, value.index + outputs()) : value;
    const auto of_output = [&](Index row) { return given[(row * outputs()) + value.index]; };
    through_norm(team, ghost, value,
                 [&](Index row) { return of_output(row) * (is_gated ? opening(row, gate) : 1); });
    if (!is_gated) return;
    through_norm(team, ghost, gate, [&](Index row) {
      const float open = opening(row, gate);
      return of_output(row) * normed(row, value) * open * (1 - open);
    });
  }

  template <typename Team, typename Gradient>
  ZOO_ANYWHERE void through_norm(const Team& team, Index ghost, const Column& of,
                                 const Gradient& of_normed) const {
    float for_weight = 0;
    float for_bias = 0;
    for (Index row = begin(ghost) + team.lane; row < end(ghost); row += team.size) {
      const float gradient = of_normed(row);
      for_weight += gradient * standard(row, of);
      for_bias += gradient;
    }
    for_weight = team.sum(for_weight);
    for_bias = team.sum(for_bias);
    for (Index row = begin(ghost) + team.lane; row < end(ghost); row += team.size) {
      const float shared = (for_bias + (standard(row, of) * for_weight)) / count(ghost);
      x_gradient[(row * channels) + of.index] =
          (of_normed(row) - shared) * weight[of.index] * of.inverse_deviation;
    }
    if (team.lane != 0) return;
    partial[slot(ghost, 0, of.index)] = for_weight;
    partial[slot(ghost, 1, of.index)] = for_bias;
  }
};

}  // namespace zoo::teams
