#include "plugins/variant/calls/scorer.h"

#include <algorithm>
#include <bit>
#include <map>

#include "plugins/variant/calls/window.h"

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

/// A true allele is found down to the QUAL of its call, or if that is spelt otherwise, of the weakest near
/// it.
double finding_quality(const Change& truth, std::span<const Change> right_calls) {
  const auto same = std::ranges::find_if(
      right_calls, [&](const Change& call) { return call.span == truth.span && call.bases == truth.bases; });
  const auto finder =
      same != right_calls.end() ? same : std::ranges::min_element(right_calls, {}, &Change::quality);
  return finder != right_calls.end() ? finder->quality : 0;
}

class CallScorer : public Scorer {
 public:
  explicit CallScorer(std::unique_ptr<MistakeList> mistakes) : _mistakes(std::move(mistakes)) {}

  void write(const std::any& result) override {
    const auto& made = std::any_cast<const WindowCalls&>(result);
    const std::shared_ptr<const Sample>& sample = made.sample;
    if (sample != _sample) {
      _comparison.begin({&sample->reference(), sample->truth(), std::bind_front(&Sample::is_wanted, sample)});
      _sample = sample;
    }
    std::vector<Change> called;
    for (const Call& call : made.calls) {
      if (!call.passes()) continue;
      for (Change& change : changes_of(call.site.position, call.site.alleles, call.genotype())) {
        change.quality = call.quality();
        called.push_back(std::move(change));
      }
    }
    _comparison.add(made.window, std::move(called));
  }

  void finish() override {
    _comparison.finish();
    if (_mistakes) _mistakes->commit();
  }

  std::vector<std::pair<std::string, double>> figures() const override {
    return _comparison.accuracies().figures();
  }

 private:
  std::shared_ptr<const Sample> _sample;
  std::unique_ptr<MistakeList> _mistakes;
  CallComparison _comparison{_mistakes.get()};
};

}  // namespace

void CallComparison::begin(Benchmark benchmark) {
  finish();
  _benchmark = std::move(benchmark);
  _contig.clear();
  _accuracies.snps.at(0).missed += static_cast<double>(_benchmark.truth->beyond_reference().snps);
  _accuracies.indels.at(0).missed += static_cast<double>(_benchmark.truth->beyond_reference().indels);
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
    score(group, reference);
  }
  _truth = std::move(truth_left);
  _called = std::move(called_left);
}

void CallComparison::score(const ChangeGroup& group, const Bases& reference) {
  const auto [found, right] = match(group, _truth, _called, reference);
  std::vector<Change> right_calls;
  for (std::size_t i = 0; i < group.second.size(); ++i) {
    const bool is_right = (right >> i & 1U) != 0;
    if (is_right) right_calls.push_back(_called[group.second[i]]);
    count(_called[group.second[i]], true, is_right, reference);
  }
  for (std::size_t i = 0; i < group.first.size(); ++i) {
    Change& change = _truth[group.first[i]];
    change.quality = finding_quality(change, right_calls);
    count(change, false, (found >> i & 1U) != 0, reference);
  }
}

void CallComparison::count(const Change& change, bool is_called, bool is_matched, const Bases& reference) {
  if (!_benchmark.is_wanted(_contig, change.anchor) ||
      !_benchmark.truth->confident().contain(_contig, {change.anchor, change.anchor + 1})) {
    return;
  }
  Outcomes& outcomes = (change.is_snp() ? _accuracies.snps : _accuracies.indels).at(change.quality);
  if (is_called) {
    ++(is_matched ? outcomes.right : outcomes.wrong);
  } else {
    ++(is_matched ? outcomes.found : outcomes.missed);
  }
  if (!is_matched && _mistakes != nullptr) _mistakes->add(_contig, change, is_called, reference);
}

std::unique_ptr<Scorer> make_call_scorer(std::unique_ptr<MistakeList> mistakes) {
  return std::make_unique<CallScorer>(std::move(mistakes));
}

}  // namespace zoo::variant
