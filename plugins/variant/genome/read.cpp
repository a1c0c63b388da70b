#include "plugins/variant/genome/read.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t steps_per_milestone = 16;
constexpr std::int64_t stride = 16;  // So many bases are compared at once, since few differ.

}  // namespace

void Read::align(Position begin, std::vector<CigarStep> steps) {
  cigar = std::move(steps);
  span = {begin, begin};
  milestones.clear();
  std::int64_t index = 0;
  for (std::size_t i = 0; i < cigar.size(); ++i) {
    if (i > 0 && i % steps_per_milestone == 0) milestones.push_back({i, span.end, index});
    span.end += cigar[i].uses_reference() ? cigar[i].length : 0;
    index += cigar[i].uses_read() ? cigar[i].length : 0;
  }
}

void Read::find_edits(const Bases& reference, int min_quality) {
  edits.clear();
  Position anchor = -1;  // The last matched base, if only indels have come since.
  walk([&](const CigarStep& step, Position position, std::int64_t index) {
    if (step.kind == CigarStep::Kind::Match) {
      for (std::int64_t i = 0; i < step.length; ++i) {
        if (i % stride == 0 && i + stride <= step.length &&
            reference.has(position + i, {&bases[index + i], stride})) {
          i += stride - 1;
          continue;
        }
        const char base = bases[index + i];
        if (reference.matches(position + i, base)) [[likely]] {
          continue;
        }
        if (base == '=') {  // SAM's way to say the same.
          bases[index + i] = reference[position + i];
          continue;
        }
        edits.push_back({position + i,
                         {base},
                         std::cmp_greater_equal(qualities[index + i], min_quality) && is_plain_base(base)});
      }
      anchor = position + step.length - 1;
      return;
    }
    if (step.kind == CigarStep::Kind::Clip || step.kind == CigarStep::Kind::Skip) anchor = -1;
    if (anchor < 0) return;
    if (edits.empty() || edits.back().position != anchor) edits.push_back({anchor, {reference[anchor]}});
    Edit& edit = edits.back();
    if (step.kind == CigarStep::Kind::Deletion) {
      edit.allele.deleted += step.length;
      edit.is_usable = edit.is_usable && std::cmp_greater_equal(qualities[index - 1], min_quality);
    } else {
      edit.allele.inserted.append(bases, index, step.length);
      const auto first = qualities.begin() + index;
      edit.is_usable = edit.is_usable &&
                       std::accumulate(first, first + step.length, 0) >= min_quality * step.length &&
                       std::ranges::all_of(edit.allele.inserted, is_plain_base);
    }
  });
}

const Edit* Read::edit_at(Position position) const {
  const auto found = std::ranges::lower_bound(edits, position, {}, &Edit::position);
  return found != edits.end() && found->position == position ? &*found : nullptr;
}

int Read::quality_at(Position wanted) const {
  int quality = -1;
  walk({wanted, wanted + 1}, [&](const CigarStep& step, Position position, std::int64_t index) {
    if (step.kind == CigarStep::Kind::Match && Interval{position, position + step.length}.contains(wanted)) {
      quality = qualities[index + wanted - position];
    }
  });
  return quality;
}

std::string Read::alignment() const {
  std::string text = cat(span.begin + 1, ' ');
  for (const CigarStep& step : cigar) text += std::to_string(step.length) + static_cast<char>(step.kind);
  return text;
}

Position reach_of(Position position, const Allele& allele, const Bases& reference) {
  if (allele.length_change() == 0) return position + 1 + allele.deleted;
  const Position first = position + 1;
  const std::int64_t inserted = std::ssize(allele.inserted);
  std::int64_t same = 0;
  while (reference[first + same] != 'N' &&
         reference[first + same] ==
             (same < inserted ? allele.inserted[same] : reference[first + same - allele.length_change()])) {
    ++same;
  }
  return first + same + allele.deleted;
}

}  // namespace zoo::variant
