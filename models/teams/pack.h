#pragma once

// A GPU reaches its memory's speed only if each lane moves 16 bytes at a time.

#include "models/teams/team.h"

namespace zoo::teams {

inline constexpr int pack_size = 8;
inline constexpr int pack_alignment = 16;

using Pack = std::array<float, pack_size>;

template <typename Number>
struct alignas(pack_alignment) StoredPack {
  std::array<Number, pack_size> values;
};

template <typename Number>
ZOO_ANYWHERE Pack load_pack(const Number* from) {
  const StoredPack<Number> stored = *reinterpret_cast<const StoredPack<Number>*>(from);
  Pack pack{};
  for (int i = 0; i < pack_size; ++i) pack[i] = static_cast<float>(stored.values[i]);
  return pack;
}

template <typename Number>
ZOO_ANYWHERE void store_pack(const Pack& pack, Number* to) {
  StoredPack<Number> stored{};
  for (int i = 0; i < pack_size; ++i) stored.values[i] = static_cast<Number>(pack[i]);
  *reinterpret_cast<StoredPack<Number>*>(to) = stored;
}

}  // namespace zoo::teams
