#include "plugins/variant/phasing/blocks.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <set>
#include <utility>

namespace zoo::variant {
namespace {

/// Weak links wait until the strong ones have made blocks, which then pool their evidence.
constexpr std::array falling_odds{120, 40, 12};
/// A fragment may be a chimera, however sure its parts are.
constexpr int most_fragment_odds = 30;
/// Fragments split evenly on a false marker, and on one of a mismapped copy.
constexpr int least_majority = 3;
constexpr std::size_t linked_neighbours = 4;

/// The phred-scaled evidence that the first haplotypes of two blocks are the same, and that they are not.
struct Link {
  int cis = 0;
  int trans = 0;

  int odds() const { return std::abs(cis - trans); }
  bool is_clear() const { return std::max(cis, trans) >= least_majority * std::min(cis, trans); }
};

using BlockPair = std::pair<Position, Position>;

/// A fragment links each of its blocks to the next few, and to the one that it is surest of.
std::map<BlockPair, Link> find_links(const Fragments& fragments) {
  std::map<BlockPair, Link> links;
  const auto add = [&](Vote one, Vote other) {
    Link& link = links[std::minmax(one.block, other.block)];
    ((one.weight > 0) == (other.weight > 0) ? link.cis : link.trans) +=
        std::min({std::abs(one.weight), std::abs(other.weight), most_fragment_odds});
  };
  for (const auto& [key, fragment] : fragments) {
    const std::vector<Vote>& votes = fragment.votes;
    const Vote surest = fragment.strongest();
    for (std::size_t i = 0; i < votes.size(); ++i) {
      if (votes[i].block == surest.block) continue;
      add(votes[i], surest);
      for (std::size_t j = i + 1; j < std::min(i + 1 + linked_neighbours, votes.size()); ++j) {
        if (votes[j].block != surest.block) add(votes[i], votes[j]);
      }
    }
  }
  return links;
}

/// The blocks that fit neither haplotype of a larger one. If two of them agree, that is most likely chance.
std::set<Position> find_misfits(const std::map<BlockPair, Link>& links,
                                const std::map<Position, Vote>& markers, Position settled_end) {
  std::map<Position, std::size_t> counts;
  for (const auto& [position, place] : markers) ++counts[place.block];
  const auto size_of = [&](Position block) { return block < settled_end ? SIZE_MAX : counts[block]; };
  std::set<Position> misfits;
  for (const auto& [blocks, link] : links) {
    if (link.is_clear() || size_of(blocks.first) == size_of(blocks.second)) continue;
    misfits.insert(std::ranges::min(blocks.first, blocks.second, {}, size_of));
  }
  return misfits;
}

}  // namespace

void PhaseBlocks::add(const Fragments& fragments) {
  for (const auto& [key, more] : fragments) {
    for (const Vote vote : more.votes) _markers.try_emplace(vote.block, Vote{vote.block, 1});
    Fragment& fragment = _fragments[key];
    fragment.votes.insert(fragment.votes.end(), more.votes.begin(), more.votes.end());
    fragment.end = std::max(fragment.end, more.end);
    fragment.gather();
  }
  for (const int least_odds : falling_odds) {
    while (join(least_odds)) {
    }
  }
}

bool PhaseBlocks::join(int least_odds) {
  const std::map<BlockPair, Link> all = find_links(_fragments);
  const std::set<Position> misfits = find_misfits(all, _markers, _settled_end);
  std::vector<std::pair<BlockPair, Link>> links;
  for (const auto& [blocks, link] : all) {
    if (misfits.contains(blocks.first) && misfits.contains(blocks.second)) continue;
    if (blocks.second >= _settled_end && link.odds() >= least_odds && link.is_clear()) {
      links.emplace_back(blocks, link);
    }
  }
  if (links.empty()) return false;
  std::ranges::stable_sort(links, std::greater(), [](const auto& entry) { return entry.second.odds(); });

  std::set<Position> taken;
  std::map<Position, Vote> moves;  // Where the later block's first haplotype lies in the earlier.
  for (const auto& [blocks, link] : links) {
    if (taken.contains(blocks.first) || taken.contains(blocks.second)) continue;
    taken.insert({blocks.first, blocks.second});
    moves[blocks.second] = {blocks.first, link.cis > link.trans ? 1 : -1};
  }
  const auto follow = [&](Vote& vote) {
    const auto move = moves.find(vote.block);
    if (move != moves.end()) vote = {move->second.block, vote.weight * move->second.weight};
  };
  for (auto& [position, place] : _markers) follow(place);
  for (auto& [key, fragment] : _fragments) {
    std::ranges::for_each(fragment.votes, follow);
    fragment.gather();
  }
  return true;
}

PhaseBlocks::Settled PhaseBlocks::settle(Position end) {
  Settled settled;
  _settled_end = end;
  std::set<Position> alone;
  for (const auto& [position, place] : _markers) {
    if (place.block != position) {
      alone.erase(place.block);
    } else if (position < end) {
      alone.insert(position);
    }
  }
  while (!_markers.empty() && _markers.begin()->first < end) {
    auto marker = _markers.extract(_markers.begin());
    if (!alone.contains(marker.key())) settled.markers.insert(std::move(marker));
  }
  for (auto next = _fragments.begin(); next != _fragments.end();) {
    const auto entry = next++;
    std::erase_if(entry->second.votes, [&](Vote vote) { return alone.contains(vote.block); });
    if (entry->second.end <= end) settled.fragments.insert(_fragments.extract(entry));
  }
  return settled;
}

}  // namespace zoo::variant
