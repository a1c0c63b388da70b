#include "plugins/variant/examples.h"

#include <algorithm>

#include "plugins/variant/truth/labeler.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::variant {
namespace {

std::vector<Read> downsample(const std::vector<Read>& reads, double share, std::uint64_t draw) {
  std::vector<Read> kept;
  std::ranges::copy_if(reads, std::back_inserter(kept),
                       [&](const Read& read) { return Random({read.lot, draw}).uniform() < share; });
  return kept;
}

}  // namespace

std::vector<Example> make_examples(const Sample& sample, const Evidence& evidence, const ImageFormat& format,
                                   bool labelled) {
  const std::string& contig = evidence.window.contig;
  std::vector<std::vector<int>> copies;
  if (labelled) {
    copies = label_sites(evidence.candidates, sample.truth()->changes({contig, evidence.counts.span()}),
                         evidence.reference);
  }

  std::vector<Example> examples;
  for (std::size_t i = 0; i < evidence.candidates.size(); ++i) {
    const Site& site = evidence.candidates[i].site;
    if (!evidence.window.span.contains(site.position) || !sample.is_wanted(contig, site.position)) continue;
    if (labelled && !sample.truth()->confident().contain(contig, site.span())) continue;
    const Painter painter = sample.painter(evidence, evidence.candidates[i], format);
    for (const AlleleSet& asked : allele_sets(site)) {
      Example& example = examples.emplace_back(Example{site, asked, painter.draw(asked)});
      if (labelled) {
        example.label =
            std::min(copies[i][asked.front()] + (asked.size() > 1 ? copies[i][asked.back()] : 0), 2);
      }
    }
  }
  return examples;
}

void for_each_example(const Sample& sample, const ImageFormat& format,
                      const std::vector<double>& depth_shares,
                      const std::function<void(const Example&)>& take) {
  const Truth* truth = sample.truth();
  std::vector<Locus> windows = sample.windows();
  if (truth != nullptr) {
    std::erase_if(windows, [&](const Locus& window) {
      return !truth->confident().first_in(window.contig, window.span);
    });
  }

  ReadCounts counts;
  for (std::size_t first = 0; first < windows.size(); first += thread_count()) {
    const std::size_t count = std::min(thread_count(), windows.size() - first);
    std::vector<std::vector<Example>> made(count);
    std::vector<ReadCounts> counted(count);
    parallel_parts(count, count, [&](std::size_t part, std::size_t, std::size_t) {
      const Locus& window = windows[first + part];
      const std::vector<Read> reads = sample.fetch(window, counted[part]);
      for (std::size_t draw = 0; draw < depth_shares.size() && !reads.empty(); ++draw) {
        const Evidence evidence = sample.examine(window, downsample(reads, depth_shares[draw], draw));
        std::ranges::move(make_examples(sample, evidence, format, truth != nullptr),
                          std::back_inserter(made[part]));
      }
    });
    for (std::size_t part = 0; part < count; ++part) {
      counts.merge(counted[part]);
      std::ranges::for_each(made[part], take);
    }
  }
  counts.report(sample.file_name());
}

}  // namespace zoo::variant
