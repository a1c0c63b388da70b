#include "tools/report/axis.h"

#include <cstdint>
#include <iomanip>

#include "zoo/text.h"

namespace zoo::report {
namespace {

int exponent_of(double value) {
  return static_cast<int>(std::floor(std::log10(value) + 1e-9));
}

/// With just the digits that tell it from its neighbours.
std::string tick_label(double value, double step, double largest) {
  if (largest >= 1e9 || step < 9e-6) {
    return cat(std::setprecision(exponent_of(largest) - exponent_of(step) + 1), value);
  }
  if (step >= 1 && largest >= 10'000) return with_commas(std::llround(value));  // A year has no comma.
  return cat(std::fixed, std::setprecision(std::max(-exponent_of(step), 0)), value);
}

}  // namespace

double round_step(double least) {
  const double power = std::pow(10, exponent_of(least));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

Axis Axis::linear(Range range, bool is_whole) {
  if (range.low > range.high) range = {0, 1};
  const auto largest = [&] { return std::max(std::abs(range.low), std::abs(range.high)); };
  if (range.high - range.low <= std::max(1e-10 * largest(), 1e-100)) {
    const double margin = largest() > 1e-90 ? largest() / 10 : 1;
    range = {range.low - margin, range.high + margin};
  }
  const double step = std::max(round_step((range.high - range.low) / 6), is_whole ? 1.0 : 0.0);
  Axis axis{range};
  const std::int64_t last = std::llround(std::floor((range.high / step) + 1e-9));
  for (std::int64_t i = std::llround(std::ceil((range.low / step) - 1e-9)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    axis.ticks.push_back({value, tick_label(value, step, largest())});
  }
  return axis;
}

Axis Axis::logarithmic(Range range) {
  if (range.low <= 0 || range.high < 5 * range.low) return linear(range);
  Axis axis{range, /*is_log=*/true};
  for (int exponent = exponent_of(range.low); exponent <= exponent_of(range.high); ++exponent) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, exponent);
      const bool is_inside = value >= range.low * (1 - 1e-9) && value <= range.high * (1 + 1e-9);
      if (is_inside && (factor == 1 || range.high < 200 * range.low)) {
        axis.ticks.push_back({value, cat(value)});
      }
    }
  }
  return axis;
}

Axis Axis::named(const std::vector<std::string>& names) {
  Axis axis{{0, static_cast<double>(names.size()) - 1}};
  for (const std::string& name : names) axis.ticks.push_back({static_cast<double>(axis.ticks.size()), name});
  return axis;
}

double Axis::share(double value) const {
  if (range.high <= range.low) return 0.5;
  if (is_log) return std::log(value / range.low) / std::log(range.high / range.low);
  return (value - range.low) / (range.high - range.low);
}

}  // namespace zoo::report
