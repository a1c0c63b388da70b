#pragma once

#include <memory>

#include "plugins/variant/calls/accuracy.h"
#include "plugins/variant/calls/mistakes.h"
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

  /// `mistakes` may be null.
  explicit CallComparison(MistakeList* mistakes) : _mistakes(mistakes) {}

  /// Starts on a sample, whose counts add to those so far.
  void begin(Benchmark benchmark);
  /// The windows of a contig come in order.
  void add(const Locus& window, std::vector<Change> called);
  void finish() { score_before(INT64_MAX); }

  const Accuracies& accuracies() const { return _accuracies; }

 private:
  /// The groups that end later wait for the next window.
  void score_before(Position end);
  void score(const ChangeGroup& group, const Bases& reference);
  void count(const Change& change, bool is_called, bool is_matched, const Bases& reference);

  MistakeList* _mistakes;
  Benchmark _benchmark;
  std::string _contig;
  Position _truth_end = 0;  // Of the anchors that have been taken.
  std::vector<Change> _truth;
  std::vector<Change> _called;
  Accuracies _accuracies;
};

/// A CallComparison that takes WindowCalls.
std::unique_ptr<Scorer> make_call_scorer(std::unique_ptr<MistakeList> mistakes = nullptr);

}  // namespace zoo::variant
