#pragma once

#include <memory>

#include "plugins/variant/truth/truth.h"
#include "zoo/predictor.h"

namespace zoo::variant {

/// What calls are scored against, and where.
struct Benchmark {
  const Reference* reference = nullptr;
  const Truth* truth = nullptr;
  std::function<bool(const std::string& contig, Position position)> is_wanted;
};

/// Counts SNP and indel alleles in the confident regions as true, false or missed. A wrong genotype is both
/// false and missed. Calls that spell the true haplotypes in another way are true.
class CallComparison {
 public:
  /// Changes this far apart are never compared with each other.
  static constexpr Position margin = 2000;

  /// Starts on a sample, whose counts add to those so far.
  void begin(Benchmark benchmark);
  /// The windows of a contig come in order.
  void add(const Locus& window, std::vector<Change> called);
  void finish() { score_before(INT64_MAX); }

  std::vector<std::pair<std::string, double>> figures() const;

 private:
  struct Outcomes {
    double found = 0;  // Of the truth's alleles, as is `missed`.
    double missed = 0;
    double right = 0;  // Of the called ones, as is `wrong`.
    double wrong = 0;
  };

  /// The groups that end later wait for the next window.
  void score_before(Position end);
  void count(std::span<const Change> changes, const std::vector<std::size_t>& members, unsigned matched,
             double Outcomes::* good, double Outcomes::* bad);

  Benchmark _benchmark;
  std::string _contig;
  Position _truth_end = 0;  // Of the anchors that have been taken.
  std::vector<Change> _truth;
  std::vector<Change> _called;
  Outcomes _snps;
  Outcomes _indels;
};

/// A CallComparison that takes WindowCalls.
std::unique_ptr<Scorer> make_call_scorer();

}  // namespace zoo::variant
