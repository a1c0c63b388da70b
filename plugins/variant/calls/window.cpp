#include "plugins/variant/calls/window.h"

#include "plugins/variant/calls/given_sites.h"
#include "plugins/variant/calls/site_genotyper.h"
#include "plugins/variant/phasing/phaser.h"
#include "zoo/memory.h"

namespace zoo::variant {
namespace {

constexpr std::size_t unchecked_image_bytes = std::size_t{4} << 20U;

/// Those that reach a wanted base of the window, with all that overlap them, in or outside it.
std::vector<const Candidate*> relevant_candidates(const Sample& sample, const Evidence& evidence) {
  const auto reaches_in = [&](const Candidate& candidate) {
    return sample.first_wanted({evidence.window.contig, candidate.site.span().within(evidence.window.span)})
        .has_value();
  };
  std::vector<const Candidate*> relevant;
  for_each_cluster(std::span(evidence.candidates), [&](std::span<const Candidate> cluster) {
    if (std::ranges::none_of(cluster, reaches_in)) return;
    for (const Candidate& candidate : cluster) relevant.push_back(&candidate);
  });
  return relevant;
}

/// The images of each candidate. Only one batch of their pixels is held.
std::vector<std::vector<ScoredImage>> judge_images(std::span<const Candidate* const> candidates,
                                                   const Sample& sample, const Evidence& evidence,
                                                   const ImageJudge& judge) {
  std::vector<CopyProbabilities> probabilities;
  std::vector<Pileup> batch;
  const auto classify_batch = [&] {
    const std::vector<std::string_view> pileups(batch.begin(), batch.end());
    std::ranges::copy(judge.classify(pileups), std::back_inserter(probabilities));
    batch.clear();
  };
  const std::size_t batch_bytes = judge.batch_size * judge.format.height * judge.format.row_bytes();
  for (const Candidate* candidate : candidates) {
    const Painter painter = sample.painter(evidence, *candidate, judge.format);
    for (const AlleleSet& asked : allele_sets(candidate->site)) {
      const Pileup& pileup = batch.emplace_back(painter.draw(asked));
      if (batch_bytes > unchecked_image_bytes) require_memory(pileup.size());
      if (batch.size() == judge.batch_size) classify_batch();
    }
  }
  classify_batch();
  std::vector<std::vector<ScoredImage>> images(candidates.size());
  auto next = probabilities.begin();
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    for (const AlleleSet& asked : allele_sets(candidates[i]->site)) images[i].push_back({asked, *next++});
  }
  return images;
}

std::vector<Call> call_given(std::span<const Site> given, const WindowJob& job, const Evidence& evidence,
                             const ImageJudge& judge) {
  const SiteGenotyper genotyper(given, *job.sample, evidence);
  std::vector<const Candidate*> candidates;
  candidates.reserve(genotyper.candidates().size());
  for (const Candidate& candidate : genotyper.candidates()) candidates.push_back(&candidate);
  std::vector<Call> found;
  found.reserve(candidates.size());
  for (const auto& images : judge_images(candidates, *job.sample, evidence, judge)) {
    found.push_back(job.caller->with_all_alleles(candidates[found.size()]->site, images));
  }
  resolve_overlaps(found);
  return genotyper.genotype(found, job.caller->ploidy());
}

}  // namespace

WindowCalls WindowJob::run(const ImageJudge& judge, bool is_gvcf) const {
  WindowCalls result{sample, window};
  std::span<const Site> given;
  if (caller->sites() != nullptr) {
    given = caller->sites()->in(window, sample->reference());
    if (given.empty()) return result;
  }
  Pile pile = sample->fetch(window, result.counts);
  if (pile.reads.empty() && !is_gvcf && given.empty()) return result;
  const Evidence evidence = sample->examine(std::move(pile));
  if (!given.empty()) {
    result.calls = call_given(given, *this, evidence, judge);
    if (is_phased) result.fragments = link_calls(result.calls, evidence.reads, evidence.reference);
    return result;
  }
  const std::vector<const Candidate*> candidates = relevant_candidates(*sample, evidence);
  std::vector<Call> calls;
  calls.reserve(candidates.size());
  for (const auto& images : judge_images(candidates, *sample, evidence, judge)) {
    calls.push_back((*caller)(candidates[calls.size()]->site, images));
  }
  resolve_overlaps(calls);

  // A record belongs to the window of its first wanted base. So a deletion that starts before a region, and
  // takes some of its bases, is written too.
  std::vector<bool> is_covered(window.span.length());
  for (Call& call : calls) {
    const std::optional<Position> first = sample->first_wanted({window.contig, call.site.span()});
    if (!first || (*first != call.site.position && !call.passes())) continue;
    const auto [begin, end] = call.site.span().within(window.span);
    for (Position position = begin; position < end; ++position) {
      is_covered[position - window.span.begin] = true;
    }
    if (*first < window.span.begin) result.reaching_in.push_back(call);
    if (window.span.contains(*first)) result.calls.push_back(std::move(call));
  }
  if (is_phased) result.fragments = link_calls(result.calls, evidence.reads, evidence.reference);
  if (is_gvcf) {
    result.blocks =
        find_reference_blocks(evidence.counts, window.span, evidence.reference, [&](Position position) {
          const bool is_wanted =
              !is_covered[position - window.span.begin] && sample->is_wanted(window.contig, position);
          return is_wanted ? caller->ploidy().at(window.contig, position) : 0;
        });
  }
  return result;
}

}  // namespace zoo::variant
