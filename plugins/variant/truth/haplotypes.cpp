#include "plugins/variant/truth/haplotypes.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {
namespace {

constexpr Position max_gap = 30;

struct Member {
  Interval extent;  // Wherever the change could be written.
  bool is_second;
  std::size_t index;
};

Interval extent_of(const Change& change, const Bases& reference) {
  const Allele allele{'N', static_cast<std::int32_t>(change.span.end - change.span.begin), change.bases};
  return {change.span.begin,
          change.is_snp() ? change.span.end : reach_of(change.span.begin - 1, allele, reference)};
}

void add_groups(std::span<const Member> members, std::array<std::size_t, 2> most,
                std::vector<ChangeGroup>& groups) {
  ChangeGroup group{members[0].extent};
  std::size_t cut = 1;
  Position widest = INT64_MIN;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i > 0 && members[i].extent.begin - group.span.end > widest) {
      widest = members[i].extent.begin - group.span.end;
      cut = i;
    }
    group.span.end = std::max(group.span.end, members[i].extent.end);
    (members[i].is_second ? group.second : group.first).push_back(members[i].index);
  }
  if (group.first.size() <= most[0] && group.second.size() <= most[1]) {
    groups.push_back(std::move(group));
    return;
  }
  // In an even run of changes, halving keeps the recursion shallow.
  if (members.size() > 256) cut = members.size() / 2;
  add_groups(members.first(cut), most, groups);
  add_groups(members.subspan(cut), most, groups);
}

/// A haplotype, spelt as far as its last change.
struct Strand {
  std::string text;
  Position end;
  const Change* last = nullptr;

  bool takes(const Change& change) const { return last == nullptr || last->precedes(change); }
  Strand with(const Change& change, const Bases& reference) const {
    return {text + reference.slice({end, change.span.begin}) + change.bases, change.span.end, &change};
  }
};

}  // namespace

Change Change::from_alleles(Position position, std::string_view reference, std::string_view alternative,
                            int copies) {
  // The end goes first, which keeps an indel as far left as it was written.
  while (!reference.empty() && alternative.ends_with(reference.back()) &&
         std::min(reference.size(), alternative.size()) > 1) {
    reference.remove_suffix(1);
    alternative.remove_suffix(1);
  }
  const auto shared = std::ranges::mismatch(reference, alternative).in1 - reference.begin();
  return {{position + shared, position + std::ssize(reference)},
          std::string(alternative.substr(shared)),
          copies,
          position};
}

std::vector<Change> changes_of(Position position, std::span<const std::string> alleles,
                               std::span<const int> genotype) {
  std::vector<Change> changes;
  const auto add = [&](Change change) {
    const auto same = std::ranges::find_if(changes, [&](const Change& other) {
      return std::tie(other.span.begin, other.span.end, other.bases) ==
             std::tie(change.span.begin, change.span.end, change.bases);
    });
    if (same != changes.end()) {
      ++same->copies;
    } else if ((change.span.length() > 0 || !change.bases.empty()) &&
               std::ranges::all_of(change.bases, is_plain_base)) {
      changes.push_back(std::move(change));
    }
  };
  for (const int index : genotype) {
    const std::string& allele = alleles[index];
    if (allele.find_first_of("*<[].") != std::string::npos) continue;
    if (allele.size() != alleles[0].size()) add(Change::from_alleles(position, alleles[0], allele, 1));
    for (std::size_t i = 0; allele.size() == alleles[0].size() && i < allele.size(); ++i) {
      add(Change::from_alleles(position + static_cast<Position>(i), alleles[0].substr(i, 1),
                               allele.substr(i, 1), 1));
    }
  }
  return changes;
}

bool Change::precedes(const Change& next) const {
  const bool are_both_insertions_here = span.begin == span.end && next.span.end == span.begin;
  return span.end <= next.span.begin && !are_both_insertions_here;
}

std::vector<ChangeGroup> group_changes(std::span<const Change> first, std::span<const Change> second,
                                       const Bases& reference, std::size_t most_first,
                                       std::size_t most_second) {
  std::vector<Member> members;
  members.reserve(first.size() + second.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    members.push_back({extent_of(first[i], reference), false, i});
  }
  for (std::size_t i = 0; i < second.size(); ++i) {
    members.push_back({extent_of(second[i], reference), true, i});
  }
  std::ranges::stable_sort(members, {}, [&](const Member& member) {
    return std::pair(member.extent.begin, (member.is_second ? second : first)[member.index].span.end);
  });

  std::vector<ChangeGroup> groups;
  for (std::size_t begin = 0, end = 0; begin < members.size(); begin = end) {
    for (Position reach = members[begin].extent.end;
         end < members.size() && members[end].extent.begin <= reach + max_gap; ++end) {
      reach = std::max(reach, members[end].extent.end);
    }
    add_groups(std::span(members).subspan(begin, end - begin), {most_first, most_second}, groups);
  }
  return groups;
}

void for_each_phasing(std::span<const Change> changes, std::span<const std::size_t> members, Interval span,
                      const Bases& reference, const PhasingVisitor& visit) {
  const std::function<void(std::size_t, unsigned, const Strand&, const Strand&)> extend =
      [&](std::size_t next, unsigned kept, const Strand& one, const Strand& other) {
        if (next == members.size()) {
          visit(kept, one.text + reference.slice({one.end, span.end}),
                other.text + reference.slice({other.end, span.end}));
          return;
        }
        const Change& change = changes[members[next]];
        const unsigned with = kept | (1U << next);
        if (change.copies > 1 && one.takes(change) && other.takes(change)) {
          extend(next + 1, with, one.with(change, reference), other.with(change, reference));
        }
        if (change.copies == 1 && one.takes(change)) {
          extend(next + 1, with, one.with(change, reference), other);
        }
        if (change.copies == 1 && other.takes(change) && (one.last != other.last || one.text != other.text)) {
          extend(next + 1, with, one, other.with(change, reference));
        }
        extend(next + 1, kept, one, other);
      };
  extend(0, 0, {"", span.begin}, {"", span.begin});
}

}  // namespace zoo::variant
