// Matrix products. MKL's reach about half of this speed on an AMD processor with AVX-512.

// Highway compiles this once per instruction set, so the guard toggles.
#if defined(ZOO_OPS_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ZOO_OPS_PRODUCT_INL_H
#undef ZOO_OPS_PRODUCT_INL_H
#else
#define ZOO_OPS_PRODUCT_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <vector>

#include "models/ops/kernels/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace zoo::ops::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;

constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);

// A tile's sums, one row of the panel and one element of `a` fill the registers: 32 or 16.
constexpr int tile_rows = 6;
constexpr int tile_vectors = lanes >= 16 ? 4 : 2;
constexpr Index panel_width = tile_vectors * lanes;
// A panel should stay in the first cache, and a block of `a` in the second.
constexpr Index panel_depth = panel_width >= 64 ? 128 : 384;
constexpr Index block_floats = 49152;
// Panels that several blocks use wait in the third.
constexpr Index slab_floats = 262144;
// Packed weights come from memory anyway, and one pass over a wide result beats two.
constexpr Index packed_depth = 512;

struct Tile {
  MatrixView a;
  MatrixView b;
  Index depth;
  MatrixView start;  // What the sums start from; null for zero.
  Rows c;
};

template <int height, int vectors>
void multiply_tile(const Tile& tile) {
  std::array<std::array<Vec, vectors>, height> sums;
#pragma GCC unroll 6
  for (int row = 0; row < height; ++row) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      sums[row][v] = tile.start.data == nullptr ? hn::Zero(floats)
                                                : hn::LoadU(floats, tile.start.from(row, v * lanes).data);
    }
  }
  const RowStarts<height, float> a(tile.a.data, tile.a.row_stride);
  const float* b = tile.b.data;
  for (Index k = 0, at = 0; k < tile.depth; ++k, at += tile.a.column_stride, b += tile.b.row_stride) {
    std::array<Vec, vectors> panel_row;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) panel_row[v] = hn::LoadU(floats, b + (v * lanes));
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
      const Vec factor = hn::Set(floats, a.rows[row][at]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) sums[row][v] = hn::MulAdd(factor, panel_row[v], sums[row][v]);
    }
  }
  const Rows c = tile.c;
#pragma GCC unroll 6
  for (int row = 0; row < height; ++row) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) hn::StoreU(sums[row][v], floats, c[row] + (v * lanes));
  }
}

template <int height = tile_rows, int vectors = tile_vectors>
HWY_INLINE void multiply_any_tile(const Tile& tile, Index rows, Index width) {
  if constexpr (height > 1) {
    if (rows < height) {
      multiply_any_tile<height - 1, vectors>(tile, rows, width);
      return;
    }
  }
  if constexpr (vectors > 1) {
    if (width <= (vectors - 1) * lanes) {
      multiply_any_tile<height, vectors - 1>(tile, rows, width);
      return;
    }
  }
  multiply_tile<height, vectors>(tile);
}

/// For a tile whose last vector would reach past the end of its rows.
inline void multiply_edge_tile(Tile tile, Index rows, Index width) {
  std::array<float, tile_rows * panel_width> room{};
  const Rows copy{room.data(), panel_width};
  for (Index row = 0; row < rows && tile.start.data != nullptr; ++row) {
    std::copy_n(tile.start.from(row, 0).data, width, copy[row]);
  }
  multiply_any_tile({tile.a, tile.b, tile.depth, copy.view(), copy}, rows, width);
  for (Index row = 0; row < rows; ++row) std::copy_n(copy[row], width, tile.c[row]);
}

/// Copies four rows of four columns, where `from` keeps its columns contiguous.
HWY_INLINE void transpose_four(MatrixView from, float* to) {
#if HWY_TARGET == HWY_SCALAR
  for (Index i = 0; i < 16; ++i) to[(i / 4 * panel_width) + (i % 4)] = *from.from(i / 4, i % 4).data;
#else
  const hn::FixedTag<float, 4> four;
  const auto c0 = hn::LoadU(four, from.from(0, 0).data);
  const auto c1 = hn::LoadU(four, from.from(0, 1).data);
  const auto c2 = hn::LoadU(four, from.from(0, 2).data);
  const auto c3 = hn::LoadU(four, from.from(0, 3).data);
  const auto low_even = hn::InterleaveLower(four, c0, c2);
  const auto low_odd = hn::InterleaveLower(four, c1, c3);
  const auto high_even = hn::InterleaveUpper(four, c0, c2);
  const auto high_odd = hn::InterleaveUpper(four, c1, c3);
  hn::StoreU(hn::InterleaveLower(four, low_even, low_odd), four, to);
  hn::StoreU(hn::InterleaveUpper(four, low_even, low_odd), four, to + panel_width);
  hn::StoreU(hn::InterleaveLower(four, high_even, high_odd), four, to + (2 * panel_width));
  hn::StoreU(hn::InterleaveUpper(four, high_even, high_odd), four, to + (3 * panel_width));
#endif
}

/// Writes [depth, panel_width], with zeros up to the end of the last vector in use.
inline void pack_panel(MatrixView b, Index depth, Index width, float* packed) {
  const Rows panel{packed, panel_width};
  for (Index k = 0; k < depth && width % lanes != 0; ++k) {
    hn::StoreU(hn::Zero(floats), floats, panel[k] + (width / lanes * lanes));
  }
  Index columns_done = 0;
  Index depth_done = depth;
  if (b.column_stride == 1) {
    columns_done = width / lanes * lanes;
    for (Index k = 0; k < depth; ++k) {
      for (Index j = 0; j < columns_done; j += lanes) {
        hwy::Prefetch(b.from(k + 16, j).data);
        hn::StoreU(hn::LoadU(floats, b.from(k, j).data), floats, panel[k] + j);
      }
    }
  } else {
    columns_done = width / 4 * 4;
    depth_done = depth / 4 * 4;
    for (Index j = 0; j < columns_done; j += 4) {
      for (Index k = 0; k < depth_done; k += 4) transpose_four(b.from(k, j), panel[k] + j);
    }
  }
  for (Index j = depth_done < depth ? 0 : columns_done; j < width; ++j) {
    for (Index k = j < columns_done ? depth_done : 0; k < depth; ++k) panel[k][j] = *b.from(k, j).data;
  }
}

inline void pack(MatrixView b, Index depth, Index columns, float* packed) {
  for (Index column = 0; column < columns; column += panel_width) {
    pack_panel(b.from(0, column), depth, std::min(panel_width, columns - column), packed + (column * depth));
  }
}

/// A tile of a transposed matrix touches a new line at every step, and wide rows put those in few cache sets.
inline MatrixView compact(MatrixView a, Index rows, Index depth) {
  static thread_local std::vector<float> block(block_floats + (2 * row_padding * panel_depth));
  const Index stride = round_up(rows, row_padding) | row_padding;
  for (Index k = 0; k < depth; ++k) std::copy_n(a.from(0, k).data, rows, &block[k * stride]);
  return {block.data(), 1, stride};
}

inline void multiply_block(const Product& product, Index first_row, Index rows, Index first_k, Index depth) {
  alignas(64) std::array<float, panel_depth * panel_width> panel;
  const bool is_small = rows <= 6 * tile_rows;
  MatrixView a = product.a.from(first_row, first_k);
  if (a.column_stride != 1 && !is_small && product.columns > panel_width) a = compact(a, rows, depth);

  for (Index column = 0; column < product.columns; column += panel_width) {
    const Index width = std::min(panel_width, product.columns - column);
    MatrixView b{panel.data(), panel_width};
    if (product.packed_b != nullptr) {
      b.data = product.packed_b + (column * product.depth) + (first_k * panel_width);
    } else if (is_small && product.b.column_stride == 1 && width % lanes == 0) {
      b = product.b.from(first_k, column);
    } else {
      pack_panel(product.b.from(first_k, column), depth, width, panel.data());
    }

    const bool adds = product.accumulates || first_k > 0;
    const MatrixView bias{product.bias == nullptr ? nullptr : product.bias + column, 0};
    const bool is_edge = width % lanes != 0 && (!product.may_overrun || product.bias != nullptr);
    const bool prefetches = product.packed_b != nullptr && rows > tile_rows;
    Prefetcher next_panel(prefetches ? b.data + (panel_width * product.depth) : nullptr,
                          prefetches ? depth * panel_width * 4 : 0, parts_of(rows, tile_rows));
    for (Index row = 0; row < rows; row += tile_rows) {
      next_panel.advance();
      const Rows c{product.c + ((first_row + row) * product.c_stride) + column, product.c_stride};
      const Tile tile{a.from(row, 0), b, depth, adds ? c.view() : bias, c};
      if (is_edge) {
        multiply_edge_tile(tile, std::min<Index>(tile_rows, rows - row), width);
      } else {
        multiply_any_tile(tile, rows - row, width);
      }
    }
  }
}

/// The size of the fewest even parts that hold at most `most` each.
inline Index even_part(Index size, Index most, Index step) {
  const Index parts = std::max<Index>((size + most - 1) / most, 1);
  return std::max(round_up((size + parts - 1) / parts, step), step);
}

/// Packs each slab of `b` once for all blocks of rows.
inline void multiply_by_slabs(const Product& product, Index row_step, Index depth_step) {
  static thread_local const auto slab = hwy::AllocateAligned<float>(slab_floats);
  const Index most_columns = slab_floats / depth_step / panel_width * panel_width;
  const Index column_step = even_part(product.columns, most_columns, panel_width);
  for (Index column = 0; column < product.columns; column += column_step) {
    for (Index k = 0; k < product.depth; k += depth_step) {
      Product part = product;
      part.columns = std::min(column_step, product.columns - column);
      part.depth = std::min(depth_step, product.depth - k);
      part.a = product.a.from(0, k);
      part.c += column;
      if (part.bias != nullptr) part.bias += column;
      part.accumulates = product.accumulates || k > 0;
      part.packed_b = slab.get();
      pack(product.b.from(k, column), part.depth, part.columns, slab.get());
      for (Index row = 0; row < product.rows; row += row_step) {
        multiply_block(part, row, std::min(row_step, product.rows - row), 0, part.depth);
      }
    }
  }
}

inline void multiply(const Product& product) {
  const Index depth_step =
      even_part(product.depth, product.packed_b == nullptr ? panel_depth : packed_depth, 4);
  const Index most_rows = block_floats / depth_step / tile_rows * tile_rows;
  const Index row_step = even_part(product.rows, most_rows, tile_rows);
  const bool has_blocks = product.rows > row_step && product.depth > 0;
  if (has_blocks && product.packed_b == nullptr && product.a.column_stride == 1) {
    multiply_by_slabs(product, row_step, depth_step);
    return;
  }
  for (Index row = 0; row < product.rows; row += row_step) {
    for (Index k = 0; k == 0 || k < product.depth; k += depth_step) {
      multiply_block(product, row, std::min(row_step, product.rows - row), k,
                     std::min(depth_step, product.depth - k));
    }
  }
}

}  // namespace zoo::ops::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
