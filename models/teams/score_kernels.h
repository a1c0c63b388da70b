#pragma once

#include "models/teams/team.h"

namespace zoo::teams {

/// The scores of each row's tokens.
struct ScoreRows : WideKernel {
  float* scores;
  Index stride;
  Index tokens;

  template <typename Team>
  ZOO_ANYWHERE static float highest(const Team& team, const float* row, Index begin, Index end) {
    float top = -INFINITY;
    ZOO_UNROLL
    for (Index token = begin + team.lane; token < end; token += team.size) top = fmaxf(top, row[token]);
    return team.max(top);
  }

  /// `top` is the highest of them.
  template <typename Team>
  ZOO_ANYWHERE static float log_sum_exp(const Team& team, const float* row, Index begin, Index end,
                                        float top) {
    float sum = 0;
    ZOO_UNROLL
    for (Index token = begin + team.lane; token < end; token += team.size) sum += expf(row[token] - top);
    sum = team.sum(sum);
    return top == -INFINITY ? top : top + logf(sum);
  }
};

/// See ops::best_scores. Each lane offers the best of its own tokens, and keeps the next in hand, so that it
/// seldom has to look again. A task is a row.
struct BestScores : ScoreRows {
  static constexpr Index most_tokens = Index{1} << 24U;  ///< Lanes compare them as floats.

  double* best;  ///< [rows, count, 2]
  Index count;
  bool normalises;

  struct Offer {
    float score = -INFINITY;
    Index token = 0;
  };

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const float* row = scores + (task * stride);
    Offer first;
    Offer second;
    look_behind(team, row, {INFINITY, -1}, first, second);
    bool has_second = true;
    const float normaliser = normalises ? log_sum_exp(team, row, 0, tokens, team.max(first.score)) : 0;

    for (Index rank = 0; rank < count; ++rank) {
      const float top = team.max(first.score);
      const auto token =
          static_cast<Index>(-team.max(first.score == top ? -static_cast<float>(first.token) : -INFINITY));
      if (team.lane == 0) {
        best[2 * ((task * count) + rank)] = static_cast<double>(token);
        best[(2 * ((task * count) + rank)) + 1] = top == -INFINITY ? top : top - normaliser;
      }
      if (top == -INFINITY || first.score != top || first.token != token) continue;
      if (has_second) {
        first = second;
      } else {
        look_behind(team, row, first, first, second);
      }
      has_second = !has_second;
    }
  }

  /// The best two of this lane's that rank behind `taken`.
  template <typename Team>
  ZOO_ANYWHERE void look_behind(const Team& team, const float* row, Offer taken, Offer& first,
                                Offer& second) const {
    first = second = {};
    ZOO_UNROLL
    for (Index token = team.lane; token < tokens; token += team.size) {
      const float score = row[token];
      const bool is_behind = score < taken.score || (score == taken.score && token > taken.token);
      if (is_behind && score > first.score) {
        second = first;
        first = {score, token};
      } else if (is_behind && score > second.score) {
        second = {score, token};
      }
    }
  }
};

/// Which tokens of a row may come next.
struct AllowedTokens {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// A later range. If its tokens together are as likely as the best of the first, only they are allowed.
  std::int64_t rivals_begin = 0;
  std::int64_t rivals_end = 0;
  std::int64_t banned = 0;  ///< So many of a list of tokens are not, wherever they lie.
};

/// See ops::restrict_scores. A task is a row.
struct RestrictScores : ScoreRows {
  const AllowedTokens* allowed;
  const std::int64_t* banned;

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    float* row = scores + (task * stride);
    const AllowedTokens own = allowed[task];
    for (Index i = team.lane; i < own.banned; i += team.size) row[banned[i]] = -INFINITY;
    team.sync();
    bool has_lost = false;
    if (own.rivals_begin < own.rivals_end) {
      const float best_rival = highest(team, row, own.rivals_begin, own.rivals_end);
      const float rivals = log_sum_exp(team, row, own.rivals_begin, own.rivals_end, best_rival);
      has_lost = rivals >= highest(team, row, own.begin, own.end);
    }
    for (Index token = team.lane; token < tokens; token += team.size) {
      const bool is_first = !has_lost && token >= own.begin && token < own.end;
      if (!is_first && (token < own.rivals_begin || token >= own.rivals_end)) row[token] = -INFINITY;
    }
  }
};

}  // namespace zoo::teams
