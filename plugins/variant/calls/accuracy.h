#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace zoo::variant {

/// Counts of alleles.
struct Outcomes {
  double found = 0;  ///< Of the truth's, as is `missed`.
  double missed = 0;
  double right = 0;  ///< Of the called ones, as is `wrong`.
  double wrong = 0;

  double precision() const { return right / (right + wrong); }
  double recall() const { return found / (found + missed); }
  double f1() const;
};

/// How the calls of one kind compare with the truth, by their QUAL.
class Accuracy {
 public:
  Outcomes& at(double quality);

  Outcomes total() const;
  /// If only the calls from some QUAL up were kept, for each such bound, the highest first.
  std::vector<Outcomes> by_least_quality() const;

 private:
  std::map<int, Outcomes, std::greater<>> _by_quality;
};

struct Accuracies {
  Accuracy snps;
  Accuracy indels;

  /// snp_tp, snp_fp...
  std::vector<std::pair<std::string, double>> figures() const;
};

}  // namespace zoo::variant
