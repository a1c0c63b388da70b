#pragma once

// Reads decimals such as -12.3456 eight digits at a time and with no branch that depends on the digits. On
// real tables a general parser spends most of its time on mispredicted signs and lengths.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

namespace zoo {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t each_byte = 0x0101010101010101U;

inline std::uint64_t load_word(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// The top bit of each byte that equals `wanted`.
inline std::uint64_t matching_bytes(std::uint64_t word, char wanted) {
  const std::uint64_t difference = word ^ (each_byte * static_cast<unsigned char>(wanted));
  const std::uint64_t low_bits = each_byte * 0x7F;
  return ~(((difference & low_bits) + low_bits) | difference | low_bits);
}

/// The first `count` (0 to 8) characters as digit values, and then zeros.
inline std::uint64_t leading_digits(const char* text, std::size_t count) {
  static constexpr std::array<std::uint64_t, 9> masks{
      0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, UINT64_MAX};
  return (load_word(text) ^ (each_byte * '0')) & masks[count];
}

/// The number that eight digit values spell, the first byte being the highest.
inline std::int64_t digits_value(std::uint64_t digits) {
  digits = ((digits * ((10U << 8U) + 1)) >> 8U) & 0x00FF00FF00FF00FFU;
  digits = ((digits * ((100U << 16U) + 1)) >> 16U) & 0x0000FFFF0000FFFFU;
  return static_cast<std::int64_t>((digits * ((std::uint64_t{10000} << 32U) + 1)) >> 32U);
}

/// A cell's digits. Finding them and adding them up are separate steps, because each is one long chain of
/// dependent instructions, and a processor overlaps the cells better in two short loops than in one long one.
struct PlainDecimal {
  std::uint64_t whole;
  std::uint64_t upper_decimals;
  std::uint64_t lower_decimals;
  std::uint64_t sign;

  /// It reads up to 26 bytes from the cell's start.
  [[gnu::always_inline]] static PlainDecimal find(std::string_view cell, char mark,
                                                  bool doubts_three_decimals) {
    if (cell.empty()) return {.whole = UINT64_MAX};
    const std::size_t minus = cell.front() == '-' ? 1 : 0;
    const char* text = cell.data() + minus;
    const std::size_t length = cell.size() - minus;
    const std::size_t digits =
        std::min<std::size_t>(std::countr_zero(matching_bytes(load_word(text), mark)) / 8, length);
    const std::size_t decimals = length - std::min(digits + 1, length);
    if (digits == 0 || decimals > 16 || (digits == 8 && length > 8) ||
        (doubts_three_decimals && decimals == 3)) {
      return {.whole = UINT64_MAX};
    }
    const std::size_t upper = std::min<std::size_t>(decimals, 8);
    return {(load_word(text) ^ (each_byte * '0')) << (8 * (8 - digits)),
            leading_digits(text + digits + 1, upper), leading_digits(text + digits + 9, decimals - upper),
            std::uint64_t{minus} << 63U};
  }

  /// NaN unless the cell was an optional minus, 1 to 8 digits, and optionally the mark and up to 16 more.
  [[gnu::always_inline]] double value() const {
    const auto above_nine = [](std::uint64_t digits) { return (digits + (each_byte * 0x76)) | digits; };
    if (((above_nine(whole) | above_nine(upper_decimals) | above_nine(lower_decimals)) &
         (each_byte * 0x80)) != 0) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const std::int64_t fraction = (digits_value(upper_decimals) * 100'000'000) + digits_value(lower_decimals);
    const double size = static_cast<double>(digits_value(whole)) + (static_cast<double>(fraction) * 1e-16);
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | sign);
  }
};

}  // namespace zoo
