#include "plugins/variant/phasing/fragment.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace zoo::variant {
namespace {

constexpr int least_tag_weight = 10;

}  // namespace

Vote Fragment::strongest() const {
  return votes.empty() ? Vote()
                       : std::ranges::max(votes, {}, [](Vote vote) { return std::abs(vote.weight); });
}

std::uint8_t Fragment::haplotype() const {
  const int weight = strongest().weight;
  if (std::abs(weight) < least_tag_weight) return 0;
  return weight > 0 ? 1 : 2;
}

void Fragment::gather() {
  std::ranges::sort(votes, {}, &Vote::block);
  for (std::size_t i = 1; i < votes.size(); ++i) {
    if (votes[i].block == votes[i - 1].block) votes[i].weight += std::exchange(votes[i - 1].weight, 0);
  }
  std::erase_if(votes, [](Vote vote) { return vote.weight == 0; });
}

std::uint64_t fragment_key(std::string_view read_name) {
  return std::hash<std::string_view>()(read_name);
}

Fragments find_fragments(std::span<const Read> reads, std::span<const Marker> markers,
                         const Bases& reference) {
  Fragments fragments;
  for (const Read& read : reads) {
    for (auto marker = std::ranges::lower_bound(markers, read.span.begin, {}, &Marker::position);
         marker != markers.end() && marker->position() < read.span.end; ++marker) {
      if (const int weight = marker->weigh(read, reference); weight != 0) {
        Fragment& fragment = fragments[fragment_key(read.name)];
        fragment.votes.push_back({marker->position(), weight});
        fragment.end = std::max(fragment.end, read.span.end);
      }
    }
  }
  return fragments;
}

}  // namespace zoo::variant
