#include "plugins/variant/realign/haplotype.h"

#include <algorithm>

namespace zoo::variant {
namespace {

constexpr int known_snp_cost = 6;
constexpr std::int64_t long_indel = 16;
constexpr std::int64_t least_run_before_adapter = 12;
constexpr std::size_t max_read_length = 600;

/// How many bases come before the first one that has a place in the reference.
template <typename Step>
std::int64_t overhang(Step step, const Step& end) {
  std::int64_t bases = 0;
  for (; step != end && !step->uses_reference(); ++step) bases += step->length;
  return bases;
}

}  // namespace

Haplotype::Haplotype(std::vector<Edit> edits, Interval span, const Bases& reference, int indel_cost)
    : _reference(reference), _edits(std::move(edits)), _indel_cost(indel_cost) {
  auto next = _edits.begin();
  for (Position position = span.begin; position < span.end; ++position) {
    _cells.push_back({position, false});
    if (next == _edits.end() || next->position != position) {
      _bases += reference[position];
      continue;
    }
    const Allele& allele = next++->allele;
    _bases += allele.base + allele.inserted;
    _cells.resize(_bases.size(), {position, true});
    position += allele.deleted;
    // The aligner may have put a read on either copy of what is doubled.
    if (const std::int64_t change = allele.length_change(); std::abs(change) >= long_indel) {
      _shifts.insert(_shifts.end(), {-change, change});
    }
  }
}

Placement Haplotype::place(const Read& read, const KnownSnps& snps) const {
  const auto index_of = [&](Position position) {
    return std::ranges::lower_bound(_cells, position, {}, &Cell::position) - _cells.begin();
  };
  const std::int64_t by_start = index_of(read.span.begin) - overhang(read.cigar.begin(), read.cigar.end());
  const std::int64_t by_end = index_of(read.span.end - 1) + 1 +
                              overhang(read.cigar.rbegin(), read.cigar.rend()) - std::ssize(read.bases);
  Placement best;
  const auto attempt = [&](std::int64_t offset) {
    if (const Placement other = place_at(read, offset, best.cost, snps); other.cost < best.cost) best = other;
  };
  for (const std::int64_t shift : _shifts) {
    attempt(by_start + shift);
    if (by_end != by_start) attempt(by_end + shift);
  }
  return best;
}

Placement Haplotype::place_at(const Read& read, std::int64_t offset, int cost_to_beat,
                              const KnownSnps& snps) const {
  const std::int64_t length = std::ssize(read.bases);
  if (offset < 0 || offset + length > std::ssize(_cells)) return {};
  const auto cells = std::span(_cells).subspan(offset, length);
  const auto mismatches = [&](std::int64_t begin, std::int64_t end, int enough) {
    int cost = 0;
    for (std::int64_t i = begin; i < end && cost < enough; ++i) {
      if (read.bases[i] == _bases[offset + i]) continue;
      const bool is_known = !cells[i].is_inserted && snps.contains({cells[i].position, read.bases[i]});
      cost += std::min<int>(read.qualities[i], is_known ? known_snp_cost : max_mismatch_cost);
    }
    return std::min(cost, enough);
  };
  Interval aligned{read.left_clip(), length - read.right_clip()};
  int cost = mismatches(aligned.begin, aligned.end, cost_to_beat);
  if (cost == cost_to_beat) return {};
  // A clip that fits nowhere stays a clip, and so does one that has only poor bases to show. One that ends in
  // an adapter is aligned up to there.
  const auto unclip = [&](Interval clip, std::int64_t innermost, int step) -> std::int64_t {
    const int own = mismatches(clip.begin, clip.end, max_clip_cost);
    cost += own;
    if (own < std::min<std::int64_t>(max_clip_cost, 4 * clip.length())) return clip.length();
    std::int64_t run = 0;
    for (std::int64_t i = innermost; clip.contains(i) && read.bases[i] == _bases[offset + i]; i += step) {
      ++run;
    }
    if (own < max_clip_cost || run < least_run_before_adapter) return 0;
    cost -= max_clip_cost / 2;
    return run;
  };
  aligned = {aligned.begin - unclip({0, aligned.begin}, aligned.begin - 1, -1),
             aligned.end + unclip({aligned.end, length}, aligned.end, 1)};
  const bool shows_indel = _indel_cost > 0 && (cells.back().position - cells.front().position != length - 1 ||
                                               std::ranges::any_of(cells, &Cell::is_inserted));
  return {cost + (shows_indel ? _indel_cost : 0), offset, aligned};
}

const Edit* Haplotype::long_insertion_at(const Cell& cell) const {
  if (!cell.is_inserted) return nullptr;
  const Edit& edit = *std::ranges::find(_edits, cell.position, &Edit::position);
  return std::ssize(edit.allele.inserted) >= long_indel ? &edit : nullptr;
}

void Haplotype::adopt(Read& read, const Placement& placement, int min_base_quality) const {
  using enum CigarStep::Kind;
  const auto cells = std::span(_cells).subspan(placement.offset, read.bases.size());
  Interval placed = placement.aligned;
  while (placed.begin < placed.end && cells[placed.begin].is_inserted) ++placed.begin;
  while (placed.begin < placed.end && cells[placed.end - 1].is_inserted) --placed.end;
  if (placed.length() == 0 || cells[placed.begin].position < 0) return;
  // A read that ends within a long insertion counts for all of it. Within a short one, that end is clipped.
  const Edit* before = long_insertion_at(cells[placement.aligned.begin]);
  const Edit* behind = long_insertion_at(cells[placement.aligned.end - 1]);
  const Interval shown{before != nullptr ? placement.aligned.begin : placed.begin,
                       behind != nullptr ? placement.aligned.end : placed.end};

  std::vector<CigarStep> cigar;
  add_step(cigar, Clip, shown.begin);
  for (std::int64_t i = shown.begin; i < shown.end; ++i) {
    if (i > placed.begin && !cells[i].is_inserted) {
      add_step(cigar, Deletion, cells[i].position - cells[i - 1].position - 1);
    }
    add_step(cigar, cells[i].is_inserted ? Insertion : Match, 1);
  }
  add_step(cigar, Clip, std::ssize(cells) - shown.end);
  if (cells[placed.begin].position == read.span.begin && cigar == read.cigar) return;

  if (read.first_alignment.empty()) read.first_alignment = read.alignment();
  read.align(cells[placed.begin].position, std::move(cigar));
  read.find_edits(_reference, min_base_quality);
  if (before != nullptr) read.edits.insert(read.edits.begin(), *before);
  if (behind != nullptr) read.edits.back() = *behind;
}

bool may_improve(const Read& read) {
  const bool has_skip = std::ranges::count(read.cigar, CigarStep::Kind::Skip, &CigarStep::kind) > 0;
  return (!read.edits.empty() || read.cigar.size() > 1) && read.bases.size() <= max_read_length && !has_skip;
}

std::vector<std::vector<Read*>> improvable_reads(std::span<Read> reads, std::span<const Interval> regions,
                                                 Position margin) {
  std::vector<std::vector<Read*>> members(regions.size());
  for (Read& read : reads) {
    if (!may_improve(read)) continue;
    const Interval reach =
        Interval{read.span.begin - read.left_clip(), read.span.end + read.right_clip()}.widened(margin);
    for (auto region = std::ranges::upper_bound(regions, reach.begin, {}, &Interval::end);
         region != regions.end() && region->overlaps(reach); ++region) {
      members[region - regions.begin()].push_back(&read);
    }
  }
  return members;
}

}  // namespace zoo::variant
