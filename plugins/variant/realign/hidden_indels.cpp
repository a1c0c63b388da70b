#include "plugins/variant/realign/hidden_indels.h"

#include <algorithm>
#include <optional>

namespace zoo::variant {
namespace {

constexpr std::int64_t end_length = 16;
constexpr std::int64_t max_hidden_length = 50;
constexpr std::int64_t max_compared = 20;
// Repeats slip so often that less proof is enough there.
constexpr std::int64_t least_matched = 9;
constexpr std::int64_t least_matched_in_repeat = 3;
constexpr std::int64_t least_repeat = 6;

/// One end of a read, seen from its innermost base that differs. `step` leads outwards.
struct ReadEnd {
  const Read& read;
  const Bases& reference;
  Position position;
  std::int64_t index;
  int step;

  /// How many bases follow the reference once both skip some; 0 if one does not.
  std::int64_t matches(std::int64_t inserted, std::int64_t deleted) const {
    const std::int64_t left = (step > 0 ? std::ssize(read.bases) - index : index + 1) - inserted;
    const std::int64_t count = std::clamp<std::int64_t>(left, 0, max_compared);
    for (std::int64_t i = 0; i < count; ++i) {
      if (read.bases[index + (step * (inserted + i))] != reference[position + (step * (deleted + i))]) {
        return 0;
      }
    }
    return count;
  }

  Edit indel(std::int64_t inserted, std::int64_t deleted) const {
    Position anchor = step > 0 ? position - 1 : position - deleted;
    std::string bases = read.bases.substr(step > 0 ? index : index + 1 - inserted, inserted);
    while (reference[anchor] != 'N' &&
           reference[anchor] == (inserted > 0 ? bases.back() : reference[anchor + deleted])) {
      if (inserted > 0) std::ranges::rotate(bases, bases.end() - 1);
      --anchor;
    }
    return {anchor, {reference[anchor], static_cast<std::int32_t>(deleted), bases}};
  }

  std::optional<Edit> shortest_indel() const {
    for (std::int64_t length = 1; length <= max_hidden_length; ++length) {
      for (const auto& [inserted, deleted] :
           {std::pair<std::int64_t, std::int64_t>{0, length}, {length, 0}}) {
        const std::int64_t matched = matches(inserted, deleted);
        if (matched < least_matched_in_repeat) continue;
        Edit edit = indel(inserted, deleted);
        const Position repeat = reach_of(edit.position, edit.allele, reference) - edit.position - 1 - deleted;
        if (edit.allele.base != 'N' &&
            (matched >= least_matched || repeat >= std::max(length, least_repeat))) {
          return edit;
        }
      }
    }
    return std::nullopt;
  }
};

}  // namespace

std::vector<Edit> find_hidden_indels(const Read& read, const Bases& reference) {
  std::vector<Edit> indels;
  for (const int step : {-1, 1}) {
    const std::int64_t clip = step > 0 ? read.right_clip() : read.left_clip();
    const Position outermost = step > 0 ? read.span.end - 1 : read.span.begin;
    std::int64_t depth = -1;  // Of the innermost mismatch.
    std::int64_t flaws = clip;
    bool has_indel = false;
    for (const Edit& edit : read.edits) {
      const std::int64_t distance = step * (outermost - edit.position);
      has_indel = has_indel || edit.allele.is_indel();
      if (distance >= end_length || !edit.is_usable) continue;
      depth = std::max(depth, distance);
      ++flaws;
    }
    if (flaws < 2 || has_indel) continue;
    const std::int64_t index = step > 0 ? std::ssize(read.bases) - 1 - clip - depth : clip + depth;
    if (const auto edit =
            ReadEnd{read, reference, outermost - (step * depth), index, step}.shortest_indel()) {
      indels.push_back(*edit);
    }
  }
  return indels;
}

}  // namespace zoo::variant
