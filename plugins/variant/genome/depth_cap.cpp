#include "plugins/variant/genome/depth_cap.h"

#include <utility>

#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr std::size_t memory_step = std::size_t{4} << 20U;

/// How many more reads may count at each position of a stretch.
class Room {
 public:
  Room(Interval span, std::size_t max_depth)
      : _begin(span.begin), _left(span.length(), static_cast<std::uint32_t>(max_depth)) {}

  /// Takes what is left under the read, and fills `muted` with the rest. False if nothing is left.
  bool take(const Read& read, std::vector<Interval>& muted) {
    bool counts = false;
    muted.clear();
    read.walk([&](const CigarStep& step, Position position, std::int64_t /*index*/) {
      if (!step.uses_reference() || step.kind == CigarStep::Kind::Skip) return;
      const auto start = _left.begin() + (position - _begin);
      for (auto left = start, end = start + step.length; left != end;) {
        const auto full = left;
        left = std::find_if(left, end, [](std::uint32_t room) { return room > 0; });
        if (left != full) muted.push_back({position + (full - start), position + (left - start)});
        for (; left != end && *left > 0; ++left, counts = true) --*left;
      }
    });
    // Realignment may stretch the read.
    if (!muted.empty() && muted.front().begin == read.span.begin) muted.front().begin = 0;
    if (!muted.empty() && muted.back().end == read.span.end) muted.back().end = INT64_MAX;
    return counts;
  }

 private:
  Position _begin;
  std::vector<std::uint32_t> _left;
};

}  // namespace

void DepthCap::add(Read read) {
  _longest = std::max(_longest, read.span.length());
  _may_be_too_deep =
      _may_be_too_deep || (_reads.size() >= _max_depth &&
                           _reads[_reads.size() - _max_depth].span.begin + _longest > read.span.begin);
  _unchecked_bytes += (2 * sizeof(Read)) + (3 * read.bases.size());
  if (_unchecked_bytes > memory_step) require_memory(std::exchange(_unchecked_bytes, 0));
  if (_reads.size() == _reads.capacity() && _reads.size() * sizeof(Read) > memory_step) {
    require_memory(_reads.size() * sizeof(Read));
  }
  _reads.push_back(std::move(read));
  if (_may_be_too_deep && _reads.size() >= _next_thinning) thin();
}

std::vector<Read> DepthCap::finish() && {
  if (_may_be_too_deep) thin();
  return std::move(_reads);
}

std::size_t DepthCap::first_reaching(Position position) const {
  return std::ranges::upper_bound(_reads, position - _longest, {},
                                  [](const Read& read) { return read.span.begin; }) -
         _reads.begin();
}

// More reads can only displace more, so what is dropped early would also be dropped at the end.
void DepthCap::thin() {
  if (_settled == _reads.size()) return;
  const Position last_start = _reads.back().span.begin;
  const std::size_t first = first_reaching(_reads[_settled].span.begin);
  std::vector<std::pair<std::uint64_t, std::size_t>> by_lot;
  for (std::size_t i = first; i < _reads.size(); ++i) by_lot.emplace_back(_reads[i].lot, i);
  std::ranges::sort(by_lot);

  Room room({_reads[first].span.begin, last_start + _longest}, _max_depth);
  std::vector<Interval> muted;
  for (const auto& [lot, index] : by_lot) {
    Read& read = _reads[index];
    const bool counts = room.take(read, muted);
    if (index < _settled) continue;
    if (counts) {
      read.muted = muted;
    } else {
      _on_drop(read);
      read.cigar.clear();
    }
  }
  const auto dropped =
      std::ranges::remove_if(_reads.begin() + static_cast<std::ptrdiff_t>(_settled), _reads.end(),
                             [](const Read& read) { return read.cigar.empty(); });
  _reads.erase(dropped.begin(), dropped.end());
  _settled = std::max(_settled, first_reaching(last_start));
  _next_thinning = _reads.size() + (8 * std::max(_reads.size() - _settled, _max_depth));
}

}  // namespace zoo::variant
