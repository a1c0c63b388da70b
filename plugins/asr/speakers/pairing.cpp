#include "plugins/asr/speakers/pairing.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace zoo::asr {

double best_pairing(const std::vector<std::vector<double>>& gains) {
  if (gains.empty()) return 0;
  constexpr std::size_t nobody = SIZE_MAX;
  const std::size_t columns = std::max(gains.size(), gains[0].size());  // Those beyond its own gain nothing.
  const auto gain = [&](std::size_t row, std::size_t column) {
    return row != nobody && column < gains[row].size() ? gains[row][column] : 0;
  };
  // A row's and a column's price add up to their gain if they are paired, and else to no less.
  std::vector<double> row_prices(gains.size());
  std::vector<double> column_prices(columns + 1);
  std::vector<std::size_t> owners(columns + 1, nobody);  // Each new row starts from the last column.
  for (std::size_t row = 0; row < gains.size(); ++row) {
    std::vector<double> slack(columns + 1, HUGE_VAL);
    std::vector<std::size_t> came_from(columns);
    std::vector<bool> is_reached(columns + 1);
    std::size_t last = columns;
    for (owners[last] = row; owners[last] != nobody;) {
      is_reached[last] = true;
      std::size_t nearest = columns;
      for (std::size_t column = 0; column < columns; ++column) {
        if (is_reached[column]) continue;
        const double excess = row_prices[owners[last]] + column_prices[column] - gain(owners[last], column);
        if (excess < slack[column]) {
          slack[column] = excess;
          came_from[column] = last;
        }
        if (slack[column] < slack[nearest]) nearest = column;
      }
      const double step = slack[nearest];
      for (std::size_t column = 0; column <= columns; ++column) {
        if (is_reached[column]) {
          row_prices[owners[column]] -= step;
          column_prices[column] += step;
        } else {
          slack[column] -= step;
        }
      }
      last = nearest;
    }
    for (; last != columns; last = came_from[last]) owners[last] = owners[came_from[last]];
  }
  double sum = 0;
  for (std::size_t column = 0; column < columns; ++column) sum += gain(owners[column], column);
  return sum;
}

}  // namespace zoo::asr
