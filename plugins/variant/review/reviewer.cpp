#include "plugins/variant/review/reviewer.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "plugins/variant/calls/given_calls.h"
#include "plugins/variant/calls/scorer.h"
#include "plugins/variant/review/call_statistics.h"
#include "plugins/variant/sample.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::int64_t most_bins = 120;
constexpr const char* no_figure = "\u2013";

View::Cell count_cell(std::int64_t count) {
  return {with_commas(count)};
}

View::Cell share_cell(double value, int digits) {
  return {std::isfinite(value) ? cat(std::fixed, std::setprecision(digits), value) : no_figure};
}

View::Cell ratio_cell(std::int64_t above, std::int64_t below) {
  return share_cell(static_cast<double>(above) / static_cast<double>(below), 2);
}

View::Cell median_cell(const Histogram& values) {
  return values.counts.empty() ? View::Cell{no_figure} : count_cell(values.quantile(0.5));
}

View sample_table(const CallStatistics& all) {
  View view{.header = {"sample", "SNPs", "insertions", "deletions", "Ti/Tv", "het/hom", "median depth",
                       "median GQ"}};
  view.rows.reserve(all.samples.size());
  for (const SampleStatistics& one : all.samples) {
    view.rows.push_back({{one.name},
                         count_cell(one.snps),
                         count_cell(one.insertions.total()),
                         count_cell(one.deletions.total()),
                         ratio_cell(one.transitions, one.transversions),
                         ratio_cell(one.heterozygous, one.homozygous),
                         median_cell(one.depths),
                         median_cell(one.genotype_qualities)});
  }
  return view;
}

/// From `first` to `last`, whose bin also takes all beyond. `unit` is what a value of 1 stands for.
Plot::Series binned(const std::string& name, const Histogram& values, std::int64_t first, std::int64_t last,
                    double unit = 1) {
  Plot::Series series{name};
  if (values.counts.empty()) return series;
  const std::int64_t width = 1 + ((last - first) / most_bins);
  for (std::int64_t start = first; start <= last; start += width) {
    series.x.push_back(unit * static_cast<double>(start));
  }
  series.y.resize(series.x.size());
  for (const auto& [value, count] : values.counts) {
    series.y[(std::min(value, last) - first) / width] += static_cast<double>(count);
  }
  return series;
}

/// Where an axis ends, so that a few outliers do not squeeze the rest.
std::int64_t usual_end(const Histogram& values) {
  return std::max<std::int64_t>(values.quantile(0.995), 10);
}

Plot substitution_plot(const CallStatistics& all) {
  Plot plot{"Substitutions",
            "",
            "SNPs",
            {{.name = "transitions", .is_line = false}, {.name = "transversions", .is_line = false}}};
  plot.x_names = {"A>G", "G>A", "C>T", "T>C", "A>C", "C>A", "A>T", "T>A", "C>G", "G>C", "G>T", "T>G"};
  for (std::size_t i = 0; i < plot.x_names.size() && !all.substitutions.empty(); ++i) {
    const auto count = all.substitutions.find(plot.x_names[i]);
    Plot::Series& series = plot.series[i < 4 ? 0 : 1];
    series.x.push_back(static_cast<double>(i));
    series.y.push_back(count == all.substitutions.end() ? 0 : static_cast<double>(count->second));
  }
  return plot;
}

std::vector<Plot> call_plots(const CallStatistics& all) {
  const Histogram insertions = all.pooled(&SampleStatistics::insertions);
  const Histogram deletions = all.pooled(&SampleStatistics::deletions);
  const Histogram depths = all.pooled(&SampleStatistics::depths);
  const Histogram qualities = all.pooled(&SampleStatistics::genotype_qualities);
  const std::int64_t longest = std::max(usual_end(insertions), usual_end(deletions));
  const int steps = CallStatistics::balance_steps;
  return {substitution_plot(all),
          {"Indel sizes",
           "bases",
           "indels",
           {binned("insertions", insertions, 1, longest), binned("deletions", deletions, 1, longest)}},
          {"Depth", "DP", "calls", {binned("", depths, 0, usual_end(depths))}},
          {"Genotype quality", "GQ", "calls", {binned("", qualities, 0, usual_end(qualities))}},
          {"Allele balance",
           "the allele's share of the reads (AD)",
           "alleles",
           {binned("heterozygous", all.heterozygous_balance, 0, steps, 1.0 / steps),
            binned("homozygous or haploid", all.homozygous_balance, 0, steps, 1.0 / steps)}}};
}

Finding describe_calls(const InputFile& file) {
  const CallStatistics all(file);
  Finding finding{.title = "Calls in " + file.name,
                  .note = cat("Of ", count_of(all.records, "record"), ", ", with_commas(all.with_variant),
                              " pass and have a variant, ", with_commas(all.filtered), " are filtered, and ",
                              with_commas(all.records - all.with_variant - all.filtered),
                              " have none. The end of an axis also counts all beyond it."),
                  .views = {sample_table(all)}};
  std::vector<std::string> absent;
  for (Plot& plot : call_plots(all)) {
    if (std::ranges::all_of(plot.series, [](const Plot::Series& series) { return series.x.empty(); })) {
      absent.push_back(fold(plot.title));
    } else {
      finding.plots.push_back(std::move(plot));
    }
  }
  if (!absent.empty()) finding.note += cat(" The file has nothing to draw for: ", join(absent), '.');
  return finding;
}

Finding describe_accuracy(const Accuracies& accuracies, const InputFile& file, const InputFile& truth) {
  Finding finding{
      cat(file.name, " against ", truth.name),
      "Alleles in the confident regions, as zoo eval counts them. Along a curve, the least QUAL that "
      "is kept goes down."};
  View view{.header = {"kind", "true", "false", "missed", "precision", "recall", "F1"}};
  for (const auto& [kind, accuracy] : {std::pair{"SNPs", &accuracies.snps}, {"indels", &accuracies.indels}}) {
    const Outcomes all = accuracy->total();
    view.rows.push_back({{kind},
                         count_cell(std::llround(all.found)),
                         count_cell(std::llround(all.wrong)),
                         count_cell(std::llround(all.missed)),
                         share_cell(all.precision(), 4),
                         share_cell(all.recall(), 4),
                         share_cell(all.f1(), 4)});
    Plot::Series curve;
    for (const Outcomes& kept : accuracy->by_least_quality()) {
      if (!std::isfinite(kept.recall() + kept.precision())) continue;
      curve.x.push_back(kept.recall());
      curve.y.push_back(kept.precision());
    }
    if (curve.x.empty()) continue;
    finding.plots.push_back({cat("Precision against recall: ", kind), "recall", "precision", {curve}});
  }
  finding.views = {view};
  return finding;
}

/// Refuses what would have no effect on the page.
void check_review(const Settings& settings, const Inputs& inputs) {
  for (const auto& [setting, values, origin] : settings.entries()) {
    const std::string& key = setting.key;
    if (!origin.is_users()) continue;
    if (key.starts_with("reads.") || key == "input.reads" || key == "input.examples") {
      throw InputError(settings.locate(key) + ": has no effect in zoo report, which reads only the calls.");
    }
    const bool has_truth = inputs.size() == 1 && inputs[0].contains("reference") &&
                           inputs[0].contains("truth") && inputs[0].contains("confident");
    if (!has_truth && (setting.scope == Scope::Files || setting.role == Setting::Role::Input)) {
      throw InputError(
          settings.locate(key) +
          ": is for comparing with a truth set. Give one each of --reference, --truth and --confident.");
    }
  }
}

}  // namespace

std::unique_ptr<Scorer> CallReviewer::listing_scorer(const Inputs& inputs,
                                                     const std::filesystem::path& mistakes) const {
  if (inputs.size() > 1) throw InputError("-o: false and missed sites are listed for one sample at a time.");
  const Corpus corpus = inputs.empty() ? Corpus() : inputs[0];
  if (examples_of(corpus, true)) {
    throw InputError("-o: false and missed sites need the reads and a truth set, not examples.");
  }
  return make_call_scorer(
      std::make_unique<MistakeList>(mistakes, Reference(corpus.at("reference")).contigs()));
}

GivenPredictions CallReviewer::list_mistakes(const Settings& settings, const Inputs& inputs,
                                             const InputFile& file,
                                             const std::filesystem::path& mistakes) const {
  const ScoredVcf scored = score_vcf(settings, inputs, file, mistakes);
  return {.read = [count = scored.records](const auto& /*observe*/) { return count; },
          .figures = scored.accuracies.figures()};
}

std::vector<Finding> CallReviewer::review(const Settings& settings, const Inputs& inputs,
                                          const InputFile& file) const {
  check_review(settings, inputs);
  std::vector<Finding> findings{describe_calls(file)};
  if (!inputs.empty()) {
    findings.push_back(
        describe_accuracy(score_vcf(settings, inputs, file).accuracies, file, inputs[0].at("truth")));
  }
  return findings;
}

}  // namespace zoo::variant
