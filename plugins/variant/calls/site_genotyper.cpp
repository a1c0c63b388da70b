#include "plugins/variant/calls/site_genotyper.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include "plugins/variant/truth/labeler.h"

namespace zoo::variant {
namespace {

/// How far an indel may move along its repeat.
constexpr Position longest_repeat = 1'000;
/// Reads may spell a complex allele with changes a little outside it.
constexpr Position spelling_margin = 10;
constexpr double base_error_rate = 0.001;
/// For a GQ of about 50 at most, as in a gVCF's blocks.
constexpr int max_counted_reads = 17;

Change left_aligned(Change change, const Bases& reference) {
  if (change.span.length() > 0 && !change.bases.empty()) return change;
  while (change.span.begin > 1) {
    const char before = reference[change.span.begin - 1];
    const char last = change.bases.empty() ? reference[change.span.end - 1] : change.bases.back();
    if (before == 'N' || before != last) break;
    change.span = {change.span.begin - 1, change.span.end - 1};
    if (!change.bases.empty()) change.bases = before + change.bases.substr(0, change.bases.size() - 1);
  }
  return change;
}

/// As a read would have it.
Edit edit_of(const Change& change, const Bases& reference) {
  if (change.is_snp()) return {change.span.begin, {change.bases[0]}};
  const Position anchor = change.span.begin - 1;
  return {anchor, {reference[anchor], static_cast<std::int32_t>(change.span.length()), change.bases}};
}

/// What a read must cover to tell the edit from the reference.
Interval telling_span(const Edit& edit, const Bases& reference) {
  const Position reach = reach_of(edit.position, edit.allele, reference) - edit.allele.deleted;
  return {edit.position, edit.allele.is_indel() ? reach + 1 : reach};
}

Interval extent_of_candidate(const Candidate& candidate) {
  return {candidate.site.position, candidate.reach + candidate.site.span().length()};
}

/// Whether a haplotype with `other` has neither the given change nor the reference in its place.
bool displaces(const Change& other, const Change& given) {
  const Position start = given.span.begin;
  if (given.is_snp()) return other.span.contains(start);
  return !other.is_snp() && (other.span.begin == start || other.span.contains(start));
}

/// With an indel's anchor.
Interval touched_by(const Change& change) {
  return {change.span.begin - (change.is_snp() ? 0 : 1), change.span.end};
}

template <typename Visit>
void for_each_read_near(const Evidence& evidence, Interval span, const Visit& visit) {
  const auto start_of = [](const Read& read) { return read.span.begin; };
  for (auto read = std::ranges::lower_bound(evidence.reads, span.begin - evidence.longest_read, {}, start_of);
       read != evidence.reads.end() && read->span.begin < span.end; ++read) {
    if (read->span.overlaps(span) && read->counts_at(span.begin)) visit(*read);
  }
}

}  // namespace

bool can_be_genotyped(const Site& site) {
  const auto is_spelt = [&](const std::string& bases) {
    return bases == "*" ||
           (!bases.empty() && bases != site.alleles[0] && std::ranges::all_of(bases, is_plain_base));
  };
  return site.alleles.size() > 1 && std::ranges::all_of(std::span(site.alleles).subspan(1), is_spelt);
}

Interval hull_of(std::span<const Site> sites) {
  Interval hull = sites.front().span();
  for (const Site& site : sites) hull = hull.hull(site.span());
  return hull;
}

SiteGenotyper::SiteGenotyper(std::span<const Site> given, const Sample& sample, const Evidence& evidence)
    : _given(given),
      _evidence(evidence),
      _reference(sample.reference().fetch({evidence.window.contig, hull_of(given).widened(longest_repeat)})) {
  const std::string& contig = evidence.window.contig;
  std::vector<Edit> edits;
  std::vector<Interval> spans;
  for (const Site& site : given) {
    Interval span = site.span();
    for (int allele = 1; allele < std::ssize(site.alleles); ++allele) {
      for (const Change& change : changes_in(site, allele)) {
        span = span.hull(telling_span(edits.emplace_back(edit_of(change, _reference)), _reference));
      }
    }
    spans.push_back(span.widened(spelling_margin));
  }
  std::ranges::sort(edits, {}, &Edit::position);
  const Regions wanted(IntervalsByContig{{contig, std::move(spans)}});
  const auto is_wanted = [&](const Candidate& candidate) {
    return wanted.first_in(contig, extent_of_candidate(candidate)).has_value();
  };
  const std::vector<Candidate> all =
      find_candidates(contig, evidence.counts, evidence.reference, sample.thresholds(), edits);
  for_each_cluster(std::span(all), [&](std::span<const Candidate> cluster) {
    if (std::ranges::none_of(cluster, is_wanted)) return;
    for (const Candidate& candidate : cluster) {
      _longest_candidate = std::max(_longest_candidate, extent_of_candidate(candidate).length());
      _candidates.push_back(candidate);
    }
  });
}

std::vector<Change> SiteGenotyper::changes_in(const Site& site, int allele) const {
  if (!can_be_genotyped(site)) return {};
  std::vector<Change> changes = changes_of(site.position, site.alleles, {&allele, 1});
  for (Change& change : changes) change = left_aligned(change, _reference);
  return changes;
}

std::vector<SiteGenotyper::Part> SiteGenotyper::parts_near(Interval span) const {
  span = span.widened(spelling_margin);
  const auto start_of = [](const Candidate& candidate) { return candidate.site.position; };
  std::vector<Part> parts;
  for (auto at = std::ranges::lower_bound(_candidates, span.begin - _longest_candidate, {}, start_of);
       at != _candidates.end() && at->site.position < span.end; ++at) {
    if (!extent_of_candidate(*at).overlaps(span)) continue;
    for (int allele = 1; allele < std::ssize(at->site.alleles); ++allele) {
      parts.push_back({static_cast<std::size_t>(at - _candidates.begin()), allele});
    }
  }
  return parts;
}

Change SiteGenotyper::change_of(Part part) const {
  const Site& site = _candidates[part.candidate].site;
  return left_aligned(Change::from_alleles(site.position, site.alleles[0], site.alleles[part.allele], 1),
                      _reference);
}

int SiteGenotyper::count_reads(std::span<const Part> parts) const {
  const Position first = _candidates[parts.front().candidate].site.position;
  int reads = 0;
  // A read that begins within a long insertion is aligned from the next base on.
  for_each_read_near(_evidence, {first, first + 2}, [&](const Read& read) {
    const auto shows = [&](Part part) {
      const Candidate& candidate = _candidates[part.candidate];
      const Edit* edit = read.edit_at(candidate.site.position);
      return edit != nullptr && edit->is_usable && edit->allele == candidate.alternatives[part.allele - 1];
    };
    reads += std::ranges::all_of(parts, shows) ? 1 : 0;
  });
  return reads;
}

SiteGenotyper::Spelling SiteGenotyper::spell(const Site& site, int allele) const {
  Spelling spelling{changes_in(site, allele)};
  const auto reads_of = [&](Part part) { return _candidates[part.candidate].site.counts[part.allele]; };
  if (site.alleles[allele] == "*") {  // The best shown deletion from further left.
    spelling.changes = {Change{.span = {site.position, site.position + 1}, .bases = "*"}};
    for (const Part part : parts_near(site.span())) {
      const Change change = change_of(part);
      if (change.is_snp() || !change.span.contains(site.position) || reads_of(part) <= spelling.reads) {
        continue;
      }
      spelling.parts = {part};
      spelling.reads = reads_of(part);
    }
    return spelling;
  }
  std::vector<Part> parts;
  for (const Change& change : spelling.changes) {
    const std::vector<Part> near =
        parts_near(change.span.hull(telling_span(edit_of(change, _reference), _reference)));
    if (near.empty()) return spelling;
    const std::size_t first = near.front().candidate;
    const std::vector<std::vector<int>> copies = label_sites(
        std::span(_candidates).subspan(first, near.back().candidate + 1 - first), {&change, 1}, _reference);
    const std::size_t before = parts.size();
    std::ranges::copy_if(near, std::back_inserter(parts),
                         [&](Part part) { return copies[part.candidate - first][part.allele] > 0; });
    if (parts.size() == before) return spelling;
  }
  if (parts.empty()) return spelling;
  // The parts may lie on different haplotypes.
  spelling.reads = count_reads(parts);
  if (2 * spelling.reads >= reads_of(std::ranges::min(parts, {}, reads_of))) {
    spelling.parts = std::move(parts);
  }
  return spelling;
}

/// The network knows only alleles that some read shows, so this goes by the reads that would have shown it.
CopyProbabilities SiteGenotyper::judge_unseen(const Change& change) const {
  const Interval span = telling_span(edit_of(change, _reference), _reference);
  int spanning = 0;
  int clipped = 0;
  for_each_read_near(_evidence, span, [&](const Read& read) {
    const Interval near = span.widened(spelling_margin);
    spanning += read.span.within(span) == span && read.quality_at(span.begin) >= 0 ? 1 : 0;
    const bool is_clipped = (read.right_clip() > spelling_margin && near.contains(read.span.end)) ||
                            (read.left_clip() > spelling_margin && near.contains(read.span.begin));
    clipped += is_clipped ? 1 : 0;
  });
  // Clips may hide an indel that is too long for the aligner.
  if (!change.is_snp() && clipped >= 2 && 8 * clipped >= spanning) spanning = 0;
  const int reads = std::min(spanning, max_counted_reads);
  return {1, std::pow(0.5, reads), std::pow(base_error_rate, reads)};
}

Call SiteGenotyper::call_at(Site site, std::span<const Spelling> spellings,
                            std::span<const Call> found) const {
  Position counted = site.position;
  site.counts = {0};
  std::vector<ScoredImage> images;
  for (int most_reads = -1; const Spelling& spelling : spellings) {
    CopyProbabilities copies{1, 1, 1};
    if (!spelling.changes.empty() && spelling.parts.empty()) copies = judge_unseen(spelling.changes.front());
    if (!spelling.parts.empty()) {
      // A sample has no more copies of an allele than of its rarest part.
      const auto copies_of = [&](Part part) { return found[part.candidate].copies_of(part.allele); };
      const auto expected = [&](Part part) { return copies_of(part)[1] + (2 * copies_of(part)[2]); };
      copies = copies_of(std::ranges::min(spelling.parts, {}, expected));
    }
    if (!spelling.changes.empty() && spelling.reads > most_reads) {
      most_reads = spelling.reads;
      counted = spelling.parts.empty() ? edit_of(spelling.changes.front(), _reference).position
                                       : _candidates[spelling.parts.front().candidate].site.position;
    }
    site.counts.push_back(spelling.reads);
    images.push_back({{static_cast<int>(images.size() + 1)}, copies});
  }
  if (_evidence.counts.span().contains(counted)) {
    site.counts[0] = _evidence.counts.reference_reads(counted);
    site.depth = _evidence.counts.depth(counted);
  }
  Call call = merge_images(site, images, MergeRule::AllImages);
  call.normalise();
  return call;
}

std::vector<Call> SiteGenotyper::genotype(std::span<const Call> found, const Ploidy& ploidy) const {
  std::vector<std::vector<Spelling>> spellings(_given.size());
  std::set<Part> listed;
  for (std::size_t i = 0; i < _given.size(); ++i) {
    for (int allele = 1; allele < std::ssize(_given[i].alleles); ++allele) {
      const Spelling& spelling = spellings[i].emplace_back(spell(_given[i], allele));
      listed.insert(spelling.parts.begin(), spelling.parts.end());
    }
  }
  // An allele that another record lists counts as a 0, as `bcftools norm -m-` has it. A change that seems
  // absent is doubted sooner, since a call beside it may be another spelling of several records together.
  const auto is_in_doubt = [&](const Change& change, bool seems_absent) {
    const Interval span = telling_span(edit_of(change, _reference), _reference);
    return std::ranges::any_of(parts_near(span), [&](Part part) {
      const Call& call = found[part.candidate];
      if (listed.contains(part) || !call.passes() || std::ranges::count(call.genotype(), part.allele) == 0) {
        return false;
      }
      return seems_absent ? touched_by(change_of(part)).overlaps(span) : displaces(change_of(part), change);
    });
  };
  std::vector<Call> calls;
  calls.reserve(_given.size());
  for (std::size_t i = 0; i < _given.size(); ++i) {
    const Site& site = _given[i];
    Call& call = calls.emplace_back(call_at(site, spellings[i], found));
    if (ploidy.at(site.contig, site.position) == 1) call.make_haploid();
    const bool is_reference = call.genotype()[1] == 0;
    // Where nothing speaks against a genotype, it ties with the reference's.
    call.is_missing = !can_be_genotyped(site) ||
                      (is_reference && std::ranges::count(call.probabilities, call.probabilities[0]) > 1);
    for (const Spelling& spelling : spellings[i]) {
      for (const Change& change : spelling.changes) {
        call.is_missing = call.is_missing || is_in_doubt(change, is_reference);
      }
    }
  }
  return calls;
}

}  // namespace zoo::variant
