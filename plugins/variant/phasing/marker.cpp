#include "plugins/variant/phasing/marker.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace zoo::variant {
namespace {

/// Errors of copying and of alignment are not in a base's quality.
constexpr int most_trust = 30;
/// Each base of a repeat makes it likelier that a read has slipped there.
constexpr Position repeat_distrust = 2;
constexpr Position least_repeat_trust = 6;
/// An aligner hides an indel that is nearer to a read's end.
constexpr Position indel_flank = 3;

}  // namespace

Marker::Marker(Interval span, std::array<std::string, 2> alleles, const Bases& reference)
    : _span(span), _alleles(std::move(alleles)), _reach(span.end) {
  for (const std::string& allele : _alleles) {
    const std::int64_t change = std::ssize(allele) - span.length();
    const Allele indel{.deleted = static_cast<std::int32_t>(std::max<std::int64_t>(-change, 0)),
                       .inserted = allele.substr(1, std::max<std::int64_t>(change, 0))};
    _reach = std::max(_reach, reach_of(span.begin, indel, reference));
  }
}

int Marker::weigh(const Read& read, const Bases& reference) const {
  const int trust = std::min({read.quality_at(position()), read.mapping_quality, most_trust});
  if (trust <= 0 || !read.counts_at(position())) return 0;
  return _alleles[0].size() == _alleles[1].size() ? weigh_bases(read, reference, trust)
                                                  : weigh_length(read, trust);
}

int Marker::weigh_bases(const Read& read, const Bases& reference, int trust) const {
  if (read.span.end < _reach) return 0;
  std::string spelt;
  Position next = _span.begin;
  for (const auto& [position, allele, is_usable] : edits_within(read.edits, _span)) {
    spelt += reference.slice({next, position}) + allele.base + allele.inserted;
    next = position + 1 + allele.deleted;
  }
  if (next > _span.end) return 0;
  spelt += reference.slice({next, _span.end});
  if (spelt == _alleles[0]) return trust;
  return spelt == _alleles[1] ? -trust : 0;
}

int Marker::weigh_length(const Read& read, int trust) const {
  if (read.span.begin > position() - indel_flank || read.span.end < _reach + indel_flank) return 0;
  std::int64_t length = _span.length();
  for (const Edit& edit : edits_within(read.edits, {position(), _reach})) {
    length += edit.allele.length_change();
  }
  const std::int64_t first_miss = std::abs(length - std::ssize(_alleles[0]));
  const std::int64_t second_miss = std::abs(length - std::ssize(_alleles[1]));
  if (first_miss == second_miss) return 0;
  const Position limit = std::max(most_trust - (repeat_distrust * (_reach - _span.end)), least_repeat_trust);
  const auto weight =
      static_cast<int>(std::min<Position>(trust, limit) / (1 + std::min(first_miss, second_miss)));
  return first_miss < second_miss ? weight : -weight;
}

}  // namespace zoo::variant
