#include "plugins/variant/genome/windows.h"

#include <algorithm>

namespace zoo::variant {

std::vector<Interval> windows_of(const Contig& contig, const Regions* regions) {
  // Windows start just behind the steps of a BAM index, so that with its margin each reads little that it
  // drops.
  constexpr Position offset = 1'024;
  const auto cell_of = [](Position position) { return (position + window_size - offset) / window_size; };
  std::vector<Interval> spans;
  for (const Interval& region :
       regions != nullptr ? regions->on(contig.name) : std::vector<Interval>{{0, contig.length}}) {
    for (Position begin = region.begin, end = 0; begin < region.end; begin = end) {
      end = std::min((cell_of(begin) * window_size) + offset, region.end);
      // An exome's many small regions share windows.
      if (spans.empty() || cell_of(spans.back().begin) != cell_of(begin)) spans.push_back({begin, end});
      spans.back().end = end;
    }
  }
  return spans;
}

}  // namespace zoo::variant
