#include "plugins/variant/review/call_statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "plugins/variant/truth/haplotypes.h"
#include "plugins/variant/truth/vcf_reader.h"

namespace zoo::variant {
namespace {

/// It bounds a histogram's size.
constexpr double highest_counted_value = 100'000;

bool is_purine(char base) {
  return base == 'A' || base == 'G';
}

/// `changes` count their positions from REF's first base.
void count_changes(CallStatistics& all, SampleStatistics& sample, std::span<const Change> changes,
                   const std::string& reference) {
  for (const Change& change : changes) {
    if (!change.is_snp()) {
      const auto gain = static_cast<double>(std::ssize(change.bases) - change.span.length());
      (gain > 0 ? sample.insertions : sample.deletions).add(std::abs(gain));
      continue;
    }
    ++sample.snps;
    const char from = reference[change.span.begin];
    if (!is_plain_base(from)) continue;
    ++(is_purine(from) == is_purine(change.bases[0]) ? sample.transitions : sample.transversions);
    ++all.substitutions[{from, '>', change.bases[0]}];
  }
}

void count_balance(Histogram& balance, const std::set<int>& carried, std::span<const double> reads) {
  const double all_reads = std::reduce(reads.begin(), reads.end());
  for (const int allele : carried) {
    if (allele > 0 && all_reads > 0) balance.add(CallStatistics::balance_steps * reads[allele] / all_reads);
  }
}

/// False if no sample has a variant there.
bool count_record(CallStatistics& all, const VcfReader& reader) {
  const std::vector<std::string> alleles = reader.alleles();
  if (alleles.size() < 2) return false;
  const std::vector<std::vector<int>> genotypes = reader.all_genotypes();
  const std::vector<std::vector<double>> depths = reader.all_numbers("DP");
  const std::vector<std::vector<double>> qualities = reader.all_numbers("GQ");
  const std::vector<std::vector<double>> reads = reader.all_numbers("AD");
  bool has_variant = false;
  for (std::size_t i = 0; i < genotypes.size(); ++i) {
    const std::vector<Change> changes = changes_of(0, alleles, genotypes[i]);
    if (changes.empty()) continue;
    has_variant = true;
    SampleStatistics& sample = all.samples[i];
    count_changes(all, sample, changes, alleles[0]);
    const std::set<int> carried(genotypes[i].begin(), genotypes[i].end());
    ++(carried.size() > 1 ? sample.heterozygous : sample.homozygous);
    if (!depths[i].empty()) sample.depths.add(depths[i][0]);
    if (!qualities[i].empty()) sample.genotype_qualities.add(qualities[i][0]);
    if (reads[i].size() == alleles.size()) {
      count_balance(carried.size() > 1 ? all.heterozygous_balance : all.homozygous_balance, carried,
                    reads[i]);
    }
  }
  return has_variant;
}

}  // namespace

void Histogram::add(double value) {
  ++counts[std::llround(std::fmin(value, highest_counted_value))];
}

void Histogram::merge(const Histogram& other) {
  for (const auto& [value, count] : other.counts) counts[value] += count;
}

std::int64_t Histogram::total() const {
  std::int64_t sum = 0;
  for (const auto& [value, count] : counts) sum += count;
  return sum;
}

std::int64_t Histogram::quantile(double share) const {
  double left = share * static_cast<double>(total());
  for (const auto& [value, count] : counts) {
    left -= static_cast<double>(count);
    if (left <= 0) return value;
  }
  return 0;
}

CallStatistics::CallStatistics(const InputFile& file) {
  VcfReader reader(file);
  std::ranges::transform(reader.samples(), std::back_inserter(samples),
                         [](const std::string& name) { return SampleStatistics{name}; });
  while (reader.next()) {
    ++records;
    if (!reader.passes()) {
      ++filtered;
    } else if (count_record(*this, reader)) {
      ++with_variant;
    }
  }
}

Histogram CallStatistics::pooled(Histogram SampleStatistics::* part) const {
  Histogram all;
  for (const SampleStatistics& sample : samples) all.merge(sample.*part);
  return all;
}

}  // namespace zoo::variant
