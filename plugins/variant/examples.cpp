#include "plugins/variant/examples.h"

#include <algorithm>
#include <utility>

#include "plugins/variant/truth/labeler.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t example_memory_step = std::size_t{2} << 20U;

// Of one person's SNPs, a parent lacks about a fifth and a stranger a third. Their own reads miss under 1%.
constexpr int least_telling_depth = 8;
constexpr std::int64_t least_telling_snps = 50;
constexpr double most_absent_share = 0.15;

Pile downsample(const Pile& pile, double share, std::uint64_t draw) {
  Pile part{pile.window, pile.sites, pile.reference};
  std::size_t bytes = 0;
  for (const Read& read : pile.reads) bytes += sizeof(Read) + (3 * read.bases.size());
  require_memory(static_cast<std::size_t>(share * static_cast<double>(bytes)));
  std::ranges::copy_if(pile.reads, std::back_inserter(part.reads),
                       [&](const Read& read) { return Random({read.lot, draw}).uniform() < share; });
  return part;
}

/// What one window gives, at all depths.
struct WindowExamples {
  WindowExamples() = default;
  WindowExamples(const Sample& sample, const Locus& window, const ImageFormat& format,
                 const std::vector<double>& depth_shares) {
    const Pile pile = sample.fetch(window, counts);
    if (pile.reads.empty()) return;
    std::vector<Change> truth;
    if (sample.truth() != nullptr) truth = sample.truth()->changes({window.contig, pile.sites});
    for (std::size_t draw = 0; draw < depth_shares.size(); ++draw) {
      const Evidence evidence = sample.examine(downsample(pile, depth_shares[draw], draw));
      if (draw == 0) compare(sample, evidence, truth);
      add(sample, evidence, truth, format);
    }
  }

  void compare(const Sample& sample, const Evidence& evidence, std::span<const Change> truth) {
    for (const Change& change : truth) {
      const Position position = change.span.begin;
      if (!change.is_snp() || !evidence.window.span.contains(position) ||
          !sample.truth()->confident().contain(evidence.window.contig, change.span) ||
          evidence.counts.depth(position) < least_telling_depth) {
        continue;
      }
      const auto shows = [&](const AlleleCounts::Seen& seen) { return seen.allele.base == change.bases[0]; };
      ++concordance.covered;
      concordance.absent += std::ranges::none_of(evidence.counts.alleles(change.span), shows) ? 1 : 0;
    }
  }

  void add(const Sample& sample, const Evidence& evidence, std::span<const Change> truth,
           const ImageFormat& format) {
    const bool is_labelled = sample.truth() != nullptr;
    std::vector<std::vector<int>> copies;
    if (is_labelled) copies = label_sites(evidence.candidates, truth, evidence.reference);
    for (std::size_t i = 0; i < evidence.candidates.size(); ++i) {
      const Site& site = evidence.candidates[i].site;
      if (!evidence.window.span.contains(site.position) || !sample.is_wanted(site.contig, site.position)) {
        continue;
      }
      if (is_labelled && !sample.truth()->confident().contain(site.contig, site.span())) continue;
      const Painter painter = sample.painter(evidence, evidence.candidates[i], format);
      for (const AlleleSet& asked : allele_sets(site)) {
        Example& example = examples.emplace_back(Example{site, asked, painter.draw(asked)});
        if (is_labelled) {
          example.label =
              std::min(copies[i][asked.front()] + (asked.size() > 1 ? copies[i][asked.back()] : 0), 2);
        }
        unchecked_bytes += example.pileup.size();
        if (unchecked_bytes > example_memory_step) require_memory(std::exchange(unchecked_bytes, 0));
      }
    }
  }

  ReadCounts counts;
  Concordance concordance;
  std::vector<Example> examples;
  std::size_t unchecked_bytes = 0;
};

}  // namespace

void Concordance::require(const Corpus& corpus) const {
  if (covered < least_telling_snps ||
      static_cast<double>(absent) <= most_absent_share * static_cast<double>(covered)) {
    return;
  }
  throw InputError(cat("of ", count_of(covered, "SNP"), " of ", corpus.at("truth").name, " that ",
                       corpus.at("reads").name, " covers well, no read shows ", with_commas(absent),
                       ", so they are of different individuals. Give the truth of these reads."));
}

Concordance for_each_example(const Sample& sample, const ImageFormat& format,
                             const std::vector<double>& depth_shares,
                             const std::function<void(const Example&)>& take) {
  const std::vector<Locus>& windows = sample.windows();
  ReadCounts counts;
  Concordance concordance;
  for (std::size_t first = 0; first < windows.size(); first += thread_count()) {
    std::vector<WindowExamples> made(std::min(thread_count(), windows.size() - first));
    parallel_parts(made.size(), made.size(), [&](std::size_t part, std::size_t, std::size_t) {
      made[part] = {sample, windows[first + part], format, depth_shares};
    });
    for (const WindowExamples& window : made) {
      counts.merge(window.counts);
      concordance.covered += window.concordance.covered;
      concordance.absent += window.concordance.absent;
      std::ranges::for_each(window.examples, take);
    }
  }
  counts.report(sample.file_name(), sample.is_whole());
  return concordance;
}

}  // namespace zoo::variant
