#pragma once

#include "models/teams/pack.h"

namespace zoo::teams {

/// Attention from each query to keys of its own, which are read where they lie. Their number is on the
/// device, so one graph serves all lengths. A task is one head of one query.
template <typename Number>
struct RowAttention {
  const Number* queries;
  Index query_stride;
  const Number* keys_values;  ///< A row's values follow its keys.
  Index key_stride;
  const std::int64_t* reaches;   ///< [queries, 3]: the first key, how many, and the query's place among them.
  const std::int64_t* picks;     ///< The row of each key, unless it is null.
  const float* distance_scores;  ///< May be null, as may `distance_weights`. See ops::AttentionOptions.
  Index distance_query_stride;
  Index distance_head_stride;
  Index limit;
  float* distance_weights;
  float* weights;  ///< [queries, heads, room]. Those past a query's last key are left as they are.
  Index room;
  Number* context;  ///< [queries, heads, size]
  Index heads;
  Index size;
  float scale;

  struct Keys {
    Index first;
    Index count;
    Index place;
    Index column;  ///< Of the head.
  };

  template <typename Team>
  ZOO_ANYWHERE void operator()(const Team& team, Index task) const {
    const Index query = task / heads;
    const Index head = task % heads;
    const Keys keys{reaches[3 * query], reaches[(3 * query) + 1], reaches[(3 * query) + 2], head * size};
    float* weight = weights + (task * room);
    float top = -INFINITY;
    for (Index key = team.lane; key < keys.count; key += team.size) {
      weight[key] = score(query, head, keys, key);
      top = fmaxf(top, weight[key]);
    }
    top = team.max(top);
    float total = 0;
    for (Index key = team.lane; key < keys.count; key += team.size) total += expf(weight[key] - top);
    total = team.sum(total);
    for (Index key = team.lane; key < keys.count; key += team.size) {
      weight[key] = expf(weight[key] - top) / total;
    }
    team.sync();

    if (distance_weights != nullptr) {
      sum_by_distance(team, keys, weight, distance_weights + (task * ((2 * limit) + 1)));
    }
    mix_values(team, keys, weight, context + (task * size));
  }

  ZOO_ANYWHERE const Number* key_at(const Keys& keys, Index key) const {
    const Index row = picks == nullptr ? keys.first + key : picks[keys.first + key];
    return keys_values + (row * key_stride) + keys.column;
  }

  ZOO_ANYWHERE float score(Index query, Index head, const Keys& keys, Index key) const {
    const Number* own = queries + (query * query_stride) + keys.column;
    const Number* other = key_at(keys, key);
    float sum = 0;
    ZOO_UNROLL
    for (Index column = 0; column < size; column += pack_size) {
      const Pack a = load_pack(own + column);
      const Pack b = load_pack(other + column);
      for (int i = 0; i < pack_size; ++i) sum += a[i] * b[i];
    }
    if (distance_scores == nullptr) return sum * scale;
    Index slot = key - keys.place + limit;
    slot = slot < 0 ? 0 : slot;
    slot = slot > 2 * limit ? 2 * limit : slot;
    return (sum + distance_scores[(query * distance_query_stride) + (head * distance_head_stride) + slot]) *
           scale;
  }

  template <typename Team>
  ZOO_ANYWHERE void sum_by_distance(const Team& team, const Keys& keys, const float* weight,
                                    float* sums) const {
    for (Index slot = team.lane; slot <= 2 * limit; slot += team.size) {
      const Index own = keys.place + slot - limit;
      const Index last = slot == 2 * limit || own >= keys.count ? keys.count - 1 : own;
      float sum = 0;
      for (Index key = slot == 0 || own < 0 ? 0 : own; key <= last; ++key) sum += weight[key];
      sums[slot] = sum;
    }
  }

  /// The lanes form groups, each of which reads whole values, of every so many keys.
  template <typename Team>
  ZOO_ANYWHERE void mix_values(const Team& team, const Keys& keys, const float* weight, Number* out) const {
    const auto packs = static_cast<int>(size / pack_size);
    const int groups = team.size > packs ? team.size / packs : 1;
    float* partial = team.shared();  // [groups, size]
    for (int slot = team.lane; slot < groups * packs; slot += team.size) {
      const Index column = (heads * size) + (static_cast<Index>(slot % packs) * pack_size);
      Pack sum{};
      ZOO_UNROLL
      for (Index key = slot / packs; key < keys.count; key += groups) {
        const Pack value = load_pack(key_at(keys, key) + column);
        for (int i = 0; i < pack_size; ++i) sum[i] += weight[key] * value[i];
      }
      for (int i = 0; i < pack_size; ++i) partial[(slot * pack_size) + i] = sum[i];
    }
    team.sync();
    for (Index column = team.lane; column < size; column += team.size) {
      float sum = 0;
      for (int group = 0; group < groups; ++group) sum += partial[(group * size) + column];
      out[column] = static_cast<Number>(sum);
    }
  }
};

}  // namespace zoo::teams
