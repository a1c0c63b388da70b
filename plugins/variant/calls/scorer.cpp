#include "plugins/variant/calls/scorer.h"

#include <algorithm>
#include <bit>
#include <map>

#include "plugins/variant/calls/window.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t max_compared_changes = 8;

/// The largest parts of the truth and of the calls that spell the same two haplotypes, as bit sets.
std::pair<unsigned, unsigned> match(const ChangeGroup& group, std::span<const Change> truth,
                                    std::span<const Change> called, const Bases& reference) {
  std::map<std::pair<std::string, std::string>, unsigned> true_parts;
  for_each_phasing(truth, group.first, group.span, reference,
                   [&](unsigned kept, const std::string& one, const std::string& other) {
                     unsigned& largest = true_parts[std::minmax(one, other)];
                     if (std::popcount(kept) > std::popcount(largest)) largest = kept;
                   });
  std::pair<unsigned, unsigned> best;
  for_each_phasing(
      called, group.second, group.span, reference,
      [&](unsigned kept, const std::string& one, const std::string& other) {
        const auto same = true_parts.find(std::minmax(one, other));
        if (same == true_parts.end() || std::popcount(same->second) + std::popcount(kept) <=
                                            std::popcount(best.first) + std::popcount(best.second)) {
          return;
        }
        best = {same->second, kept};
      });
  return best;
}

class CallScorer : public Scorer {
 public:
  void write(const std::any& result) override {
    const auto& [sample, window, counts, calls, blocks] = std::any_cast<const WindowCalls&>(result);
    if (sample != _sample) {
      _comparison.begin({&sample->reference(), sample->truth(), std::bind_front(&Sample::is_wanted, sample)});
      _sample = sample;
    }
    std::vector<Change> called;
    for (const Call& call : calls) {
      if (!call.passes()) continue;
      std::ranges::move(changes_of(call.site.position, call.site.alleles, call.genotype()),
                        std::back_inserter(called));
    }
    _comparison.add(window, std::move(called));
  }

  void finish() override { _comparison.finish(); }
  std::vector<std::pair<std::string, double>> figures() const override { return _comparison.figures(); }

 private:
  std::shared_ptr<const Sample> _sample;
  CallComparison _comparison;
};

}  // namespace

void CallComparison::begin(Benchmark benchmark) {
  finish();
  _benchmark = std::move(benchmark);
  _contig.clear();
  _snps.missed += static_cast<double>(_benchmark.truth->beyond_reference().snps);
  _indels.missed += static_cast<double>(_benchmark.truth->beyond_reference().indels);
}

void CallComparison::add(const Locus& window, std::vector<Change> called) {
  const Interval around = window.span.widened(margin);
  if (window.contig != _contig || around.begin > _truth_end) {
    finish();
    _truth_end = around.begin;
  }
  _contig = window.contig;
  std::ranges::move(_benchmark.truth->changes({_contig, {_truth_end, around.end}}),
                    std::back_inserter(_truth));
  _truth_end = around.end;
  std::ranges::move(called, std::back_inserter(_called));
  score_before(window.span.end - margin);
}

std::vector<std::pair<std::string, double>> CallComparison::figures() const {
  std::vector<std::pair<std::string, double>> figures;
  for (const auto& [kind, outcomes] : {std::pair{"snp_", _snps}, {"indel_", _indels}}) {
    const auto [found, missed, right, wrong] = outcomes;
    const double precision = right / (right + wrong);
    const double recall = found / (found + missed);
    const double f1 = found == 0 && missed + wrong > 0 ? 0 : 2 * precision * recall / (precision + recall);
    for (const auto& [name, value] : {std::pair{"tp", found},
                                      {"fp", wrong},
                                      {"fn", missed},
                                      {"precision", precision},
                                      {"recall", recall},
                                      {"f1", f1}}) {
      figures.emplace_back(cat(kind, name), value);
    }
  }
  return figures;
}

void CallComparison::score_before(Position end) {
  if (_truth.empty() && _called.empty()) return;
  Interval span = (_truth.empty() ? _called : _truth)[0].span;
  for (const Change& change : _truth) span = span.hull(change.span);
  for (const Change& change : _called) span = span.hull(change.span);
  const Bases reference = _benchmark.reference->fetch({_contig, span.widened(margin)});

  std::vector<Change> truth_left;
  std::vector<Change> called_left;
  for (const ChangeGroup& group :
       group_changes(_truth, _called, reference, max_compared_changes, max_compared_changes)) {
    if (group.span.end > end) {
      for (const std::size_t index : group.first) truth_left.push_back(_truth[index]);
      for (const std::size_t index : group.second) called_left.push_back(_called[index]);
      continue;
    }
    const auto [found, right] = match(group, _truth, _called, reference);
    count(_truth, group.first, found, &Outcomes::found, &Outcomes::missed);
    count(_called, group.second, right, &Outcomes::right, &Outcomes::wrong);
  }
  _truth = std::move(truth_left);
  _called = std::move(called_left);
}

void CallComparison::count(std::span<const Change> changes, const std::vector<std::size_t>& members,
                           unsigned matched, double Outcomes::* good, double Outcomes::* bad) {
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Change& change = changes[members[i]];
    if (!_benchmark.is_wanted(_contig, change.anchor) ||
        !_benchmark.truth->confident().contain(_contig, {change.anchor, change.anchor + 1})) {
      continue;
    }
    (change.is_snp() ? _snps : _indels).*((matched >> i & 1U) != 0 ? good : bad) += 1;
  }
}

std::unique_ptr<Scorer> make_call_scorer() {
  return std::make_unique<CallScorer>();
}

}  // namespace zoo::variant
