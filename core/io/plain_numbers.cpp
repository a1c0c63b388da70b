// Reads decimals such as -12.3456 sixteen characters at a time, with no branch that depends on the digits. On
// real tables a general parser spends most of its time on mispredicted signs and lengths.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/io/csv_syntax.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/io/plain_numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace zoo::HWY_NAMESPACE {
#if HWY_TARGET == HWY_SCALAR

// NOLINTNEXTLINE(misc-use-internal-linkage): HWY_EXPORT takes its address.
void read_decimals(const Cells& /*cells*/, std::span<const std::size_t> /*wanted*/, DecimalMark /*mark*/,
                   std::span<double> values) {
  std::ranges::fill(values, NAN);
}

#else
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t width = 16;
static_assert(2 * width < cell_overread);

using Bytes = hn::FixedTag<std::uint8_t, width>;
using Shuffle = std::array<std::uint8_t, width>;

/// [digits before the mark][characters]: drops the mark and aligns the digits to the right, behind zeros.
constexpr auto shuffles = [] {
  std::array<std::array<Shuffle, width + 1>, width> all{};
  for (std::size_t whole = 0; whole < width; ++whole) {
    for (std::size_t length = 0; length <= width; ++length) {
      Shuffle& shuffle = all[whole][length];
      shuffle.fill(0x80);
      for (std::size_t from = length, to = width; from-- > 0;) {
        if (from != whole) shuffle[--to] = static_cast<std::uint8_t>(from);
      }
    }
  }
  return all;
}();

/// [characters after the whole digits, the mark being one]
constexpr std::array<double, width> divisors{1,   1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,
                                             1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

HWY_INLINE hn::Vec<Bytes> digit_values(const char* text) {
  return hn::Xor(hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(text)), hn::Set(Bytes(), '0'));
}

/// A bit for each character that is not a digit.
HWY_INLINE std::uint32_t non_digits(hn::Vec<Bytes> values) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Bytes(), hn::Gt(values, hn::Set(Bytes(), 9)), bits.data());
  return bits[0] | (bits[1] << 8U);
}

/// The number that sixteen digits spell, by joining neighbours into twos, fours and eights.
HWY_INLINE std::int64_t join_digits(hn::Vec<Bytes> digits) {
  const hn::Repartition<std::uint16_t, Bytes> twos;
  const hn::Repartition<std::uint32_t, Bytes> fours;
  const hn::Repartition<std::uint64_t, Bytes> eights;
  const auto by_two = hn::ShiftRight<8>(hn::BitCast(twos, digits) * hn::Set(twos, (10U << 8U) + 1));
  const auto by_four = hn::ShiftRight<16>(hn::BitCast(fours, by_two) * hn::Set(fours, (100U << 16U) + 1));
  std::array<std::uint64_t, 2> halves{};
  hn::StoreU(hn::MulEven(by_four, hn::Set(fours, 10'000)) + hn::ShiftRight<32>(hn::BitCast(eights, by_four)),
             eights, halves.data());
  return static_cast<std::int64_t>((halves[0] * 100'000'000) + halves[1]);
}

HWY_INLINE double read_decimal(std::string_view cell, char mark, bool doubts_three_decimals) {
  if (cell.empty() || cell.size() >= 2 * width) return NAN;
  const std::uint64_t minus = cell.front() == '-' ? 1 : 0;
  const char* text = &cell.front() + minus;
  const std::size_t length = cell.size() - minus;
  const hn::Vec<Bytes> values = digit_values(text);

  // With a bit for the cell's end, so that a whole number needs no case of its own.
  const std::uint32_t end = 1U << length;
  const std::uint32_t stops =
      ((non_digits(values) | (non_digits(digit_values(text + width)) << width)) & (end - 1)) | end;
  const std::size_t whole = std::countr_zero(stops);
  const bool is_plain = whole == length || ((stops & (stops - 1)) == end && text[whole] == mark);
  if (!is_plain || whole == 0 || whole >= width || (doubts_three_decimals && length == whole + 4)) return NAN;

  const std::size_t used = std::min(length, width);
  const auto digits = hn::TableLookupBytesOr0(values, hn::LoadU(Bytes(), shuffles[whole][used].data()));
  const std::int64_t significand = join_digits(digits);
  if (length > width && significand < 10'000'000'000) return NAN;  // Leading zeros left too few digits.
  const double size = static_cast<double>(significand) / divisors[used - whole];
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | (minus << 63U));
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): HWY_EXPORT takes its address.
void read_decimals(const Cells& cells, std::span<const std::size_t> wanted, DecimalMark mark,
                   std::span<double> values) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    values[i] = read_decimal(cells.text[wanted[i]], mark == DecimalMark::Comma ? ',' : '.',
                             mark == DecimalMark::Unknown);
  }
}

#endif
}  // namespace zoo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zoo {

HWY_EXPORT(read_decimals);

void TableFormat::plain_numbers(const Cells& cells, std::span<const std::size_t> wanted,
                                std::span<double> values) const {
  HWY_DYNAMIC_DISPATCH(read_decimals)(cells, wanted, decimal_mark, values);
  for (std::size_t i = 0; !missing.empty() && i < wanted.size(); ++i) {
    if (is_named_missing(cells.text[wanted[i]])) values[i] = NAN;
  }
}

}  // namespace zoo
#endif
