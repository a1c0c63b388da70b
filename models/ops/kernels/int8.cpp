#include "models/ops/kernels/int8.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "models/ops/kernels/tiles.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#include <sys/auxv.h>
#endif

namespace zoo::ops::kernels {
namespace {

// NOLINTBEGIN(portability-simd-intrinsics,*-avoid-c-arrays): Highway has none of these products.

constexpr int tile_rows = 6;

void multiply_plainly(const Int8Strip& strip) {
  std::fill_n(strip.sums, strip.rows * strip_width, 0);
  for (Index row = 0; row < strip.rows; ++row) {
    for (Index k = 0; k < strip.depth; k += 4) {
      const std::int8_t* a = strip.a + (row * strip.a_stride) + k;
      for (Index column = 0; column < strip_width; ++column) {
        const std::int8_t* b = strip.b + (k * strip_width) + (4 * column);
        strip.sums[(row * strip_width) + column] += std::inner_product(a, a + 4, b, 0);
      }
    }
  }
}

[[maybe_unused]] std::int32_t four_bytes(const std::int8_t* bytes) {
  std::int32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Covers a strip with the tiles of a `Kind`, each a panel wide and up to `tile_rows` high.
template <typename Kind>
void multiply_in_tiles(const Int8Strip& strip) {
  static constexpr std::array tiles{Kind::template tile<1>, Kind::template tile<2>, Kind::template tile<3>,
                                    Kind::template tile<4>, Kind::template tile<5>, Kind::template tile<6>};
  const Index panel_bytes = Kind::panel_width * strip.depth;
  const Index count = parts_of(strip.rows, tile_rows);
  for (Index column = 0; column < strip_width; column += Kind::panel_width) {
    const std::int8_t* panel = strip.b + (column * strip.depth);
    Prefetcher next_panel(panel + panel_bytes, panel_bytes, count * strip.depth / run_depth);
    for (Index row = 0; row < strip.rows; row += tile_rows) {
      const Index height = std::min<Index>(tile_rows, strip.rows - row);
      for (Index i = 0; i < height && strip.destination.data != nullptr; ++i) {
        for (Index line = 0; line < Kind::panel_width; line += row_padding) {
          __builtin_prefetch(strip.destination.from(row + i, column + line).data, 1, 2);
        }
      }
      tiles[height - 1]({height, strip.depth, strip.a + (row * strip.a_stride), strip.a_stride, panel,
                         strip.sums + (row * strip_width) + column},
                        next_panel);
    }
  }
}

#ifdef __x86_64__

/// Widening each product would take as long as making it, so a whole run is summed in 16 bits. Those sums
/// wrap on the way, and `Int8Limits` sees to it that the true ones fit.
struct Avx2 {
  static constexpr Index panel_width = 16;

  /// For each run, the two 16-bit sums to start from.
  [[gnu::target("avx2")]] static void note_offsets(std::int8_t* row, Index depth) {
    for (Index k = 0; k < depth; k += run_depth) {
      const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(-128), load(row + k));
      __m128i sums = _mm_add_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
      sums = _mm_add_epi16(sums, _mm_srli_si128(sums, 8));
      sums = _mm_add_epi16(sums, _mm_srli_si128(sums, 4));
      _mm_storeu_si32(row + depth + (k / 8), _mm_sub_epi16(_mm_setzero_si128(), sums));
    }
  }

  template <int height>
  [[gnu::target("avx2")]] static void tile(const Int8Strip& tile, Prefetcher& prefetcher) {
    static constexpr std::array<std::int16_t, 16> ones{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const RowStarts<height, std::int8_t> a(tile.a, tile.a_stride);
    const Index depth = tile.depth;
    const std::int8_t* b = tile.b;
    Prefetcher next_panel = prefetcher;
    __m256i totals[height][2]{};
    for (Index k = 0; k < depth; k += run_depth) {
      next_panel.advance();
      __m256i sums[height][2];
#pragma GCC unroll 6
      for (int row = 0; row < height; ++row) {
        sums[row][0] = sums[row][1] = _mm256_set1_epi32(four_bytes(a.rows[row] + depth + (k / 8)));
      }
#pragma GCC unroll 8
      for (Index i = 0; i < run_depth; i += 4, b += 4 * panel_width) {
        const __m256i weights[2]{load(b), load(b + 32)};
#pragma GCC unroll 6
        for (int row = 0; row < height; ++row) {
          const __m256i inputs = _mm256_set1_epi32(four_bytes(a.rows[row] + k + i));
#pragma GCC unroll 2
          for (int v = 0; v < 2; ++v) {
            sums[row][v] = _mm256_add_epi16(sums[row][v], _mm256_maddubs_epi16(weights[v], inputs));
            asm volatile(
                ""
                : "+x"(sums[row][v]));  // NOLINT(hicpp-no-assembler): reordered, the sums would spill.
          }
        }
      }
#pragma GCC unroll 6
      for (int row = 0; row < height; ++row) {
#pragma GCC unroll 2
        for (int v = 0; v < 2; ++v) {
          totals[row][v] = _mm256_add_epi32(totals[row][v], _mm256_madd_epi16(sums[row][v], load(&ones)));
        }
      }
      asm volatile("" : "+m"(totals));  // NOLINT(hicpp-no-assembler): the registers are for `sums`.
    }
    for (int row = 0; row < height; ++row) {
      std::memcpy(tile.sums + (row * strip_width), totals[row], sizeof totals[row]);
    }
    prefetcher = next_panel;
  }

  [[gnu::target("avx2")]] static __m256i load(const void* bytes) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
  }
};

struct Vnni {
  static constexpr Index panel_width = 64;

  /// The sum to start from.
  [[gnu::target("avx512vnni")]] static void note_offsets(std::int8_t* row, Index depth) {
    __m512i sums = _mm512_setzero_si512();
    for (Index k = 0; k < depth; k += 64) {
      sums = _mm512_dpbusd_epi32(sums, _mm512_set1_epi8(-128), _mm512_loadu_si512(row + k));
    }
    const std::int32_t start = -_mm512_reduce_add_epi32(sums);
    std::memcpy(row + depth, &start, sizeof start);
  }

  template <int height>
  [[gnu::target("avx512vnni")]] static void tile(const Int8Strip& tile, Prefetcher& prefetcher) {
    const RowStarts<height, std::int8_t> a(tile.a, tile.a_stride);
    const Index depth = tile.depth;
    const std::int8_t* b = tile.b;
    std::int32_t* out = tile.sums;
    Prefetcher next_panel = prefetcher;
    __m512i sums[height][4];
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v) sums[row][v] = _mm512_set1_epi32(four_bytes(a.rows[row] + depth));
    }
    for (Index k = 0; k < depth; k += 4, b += 4 * panel_width) {
      if (k % run_depth == 0) next_panel.advance();
      const __m512i weights[4]{_mm512_loadu_si512(b), _mm512_loadu_si512(b + 64), _mm512_loadu_si512(b + 128),
                               _mm512_loadu_si512(b + 192)};
#pragma GCC unroll 6
      for (int row = 0; row < height; ++row) {
        const __m512i inputs = _mm512_set1_epi32(four_bytes(a.rows[row] + k));
#pragma GCC unroll 4
        for (int v = 0; v < 4; ++v) sums[row][v] = _mm512_dpbusd_epi32(sums[row][v], weights[v], inputs);
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
#pragma GCC unroll 4
      for (Index v = 0; v < 4; ++v) _mm512_storeu_si512(out + (row * strip_width) + (16 * v), sums[row][v]);
    }
    prefetcher = next_panel;
  }
};

#elif defined(__aarch64__)

struct ArmDot {
  static constexpr Index panel_width = 16;

  template <int height>
  [[gnu::target("arch=armv8.2-a+dotprod")]] static void tile(const Int8Strip& tile, Prefetcher& prefetcher) {
    const RowStarts<height, std::int8_t> a(tile.a, tile.a_stride);
    const std::int8_t* b = tile.b;
    Prefetcher next_panel = prefetcher;
    int32x4_t sums[height][4]{};
    for (Index k = 0; k < tile.depth; k += 4, b += 4 * panel_width) {
      if (k % run_depth == 0) next_panel.advance();
      const int8x16x4_t weights = vld1q_s8_x4(b);
#pragma GCC unroll 6
      for (int row = 0; row < height; ++row) {
        const int8x16_t inputs = vreinterpretq_s8_s32(vdupq_n_s32(four_bytes(a.rows[row] + k)));
#pragma GCC unroll 4
        for (int v = 0; v < 4; ++v) sums[row][v] = vdotq_s32(sums[row][v], weights.val[v], inputs);
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < height; ++row) {
#pragma GCC unroll 4
      for (Index v = 0; v < 4; ++v) vst1q_s32(tile.sums + (row * strip_width) + (4 * v), sums[row][v]);
    }
    prefetcher = next_panel;
  }
};

#endif

// NOLINTEND(portability-simd-intrinsics,*-avoid-c-arrays)

}  // namespace

std::vector<Int8Kernel> native_int8_kernels() {
  std::vector<Int8Kernel> found;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vnni")) {
    found.push_back({"AVX-512 VNNI", Vnni::panel_width, 128, Vnni::note_offsets, multiply_in_tiles<Vnni>});
  }
  if (__builtin_cpu_supports("avx2")) {
    found.push_back({"AVX2", Avx2::panel_width, 128, Avx2::note_offsets, multiply_in_tiles<Avx2>});
  }
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
    found.push_back({"Arm's dot product", ArmDot::panel_width, 0, nullptr, multiply_in_tiles<ArmDot>});
  }
#endif
  found.push_back({.name = "plain C++", .multiply = multiply_plainly});
  return found;
}

}  // namespace zoo::ops::kernels
