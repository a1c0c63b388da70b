#include "plugins/nmt/judge/judge.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "plugins/nmt/judge/consensus.h"
#include "plugins/nmt/judge/estimator.h"
#include "zoo/parallel.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

using Reranking = JudgeSettings::Reranking;

constexpr std::int64_t usual_consensus = 16;

/// A segment that the model has translated.
struct Case {
  const Passage* source;
  Translation* translation;

  /// Markup would only make any two texts look more alike.
  std::string without_markup(std::string text) const {
    for (const Span& span : source->spans()) {
      const std::size_t at = span.kind == Span::Kind::Markup ? text.find(span.text) : std::string::npos;
      if (at != std::string::npos) text.replace(at, span.text.size(), " ");
    }
    return tidy(text);
  }

  /// Puts the candidates in the order of their worth. Returns the old rank of the best.
  std::size_t reorder(const std::vector<double>& worth) const {
    std::vector<std::size_t> order(worth.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t rank) { return worth[rank]; });
    const std::vector<Translation::Candidate> before = translation->candidates;
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      translation->candidates[rank] = before[order[rank]];
    }
    return order[0];
  }
};

void rank_by_consensus(std::span<const Case> cases) {
  parallel_parts(
      cases.size(), part_count(cases.size(), 4), [&](std::size_t, std::size_t begin, std::size_t end) {
        for (const Case& one : cases.subspan(begin, end - begin)) {
          std::vector<std::string> texts(one.translation->candidates.size());
          std::ranges::transform(one.translation->candidates, texts.begin(), &Translation::Candidate::text);
          one.reorder(expected_chrf(texts));
        }
      });
}

/// Without a `weight`, only the first candidates are estimated, and they stay first.
void estimate_quality(std::span<const Case> cases, const Estimator& estimator, std::optional<double> weight) {
  const auto estimated = [&](const Case& one) { return weight ? one.translation->candidates.size() : 1; };
  std::vector<std::string> sources;
  std::vector<std::string> translations;
  for (const Case& one : cases) {
    sources.insert(sources.end(), estimated(one), one.without_markup(one.source->written()));
    for (const Translation::Candidate& candidate :
         std::span(one.translation->candidates).first(estimated(one))) {
      translations.push_back(one.without_markup(candidate.text));
    }
  }
  const std::vector<double> qualities = estimator.quality(std::move(sources), std::move(translations));
  for (std::size_t first = 0; const Case& one : cases) {
    std::vector<double> worth(estimated(one));
    for (std::size_t rank = 0; rank < worth.size(); ++rank) {
      worth[rank] =
          one.translation->candidates[rank].score + (weight.value_or(0) * qualities.at(first + rank));
    }
    one.translation->quality = qualities[first + one.reorder(worth)];
    first += worth.size();
  }
}

}  // namespace

Judge::Judge(const Settings& settings, std::shared_ptr<const Estimator> estimator)
    : _settings(read_settings<JudgeSettings>(settings)),
      _kept(settings.integer("decode.n_best")),
      _estimator(std::move(estimator)) {
  if (_settings.estimator != (_estimator ? std::optional(_estimator->name()) : std::nullopt)) {
    throw InputError(settings.locate("decode.qe") + ": cannot differ from call to call.");
  }
  if (_settings.reranking == Reranking::None) return;
  const std::int64_t beam = settings.integer("decode.beam_size");
  _candidates = _settings.candidates.value_or(
      _settings.reranking == Reranking::Consensus ? std::max(beam, usual_consensus) : beam);
  Problems problems;
  if (_settings.reranking == Reranking::Quality && !_estimator) {
    problems.add(settings.locate("decode.rerank") +
                 ": qe needs a model. Give zoo predict --decode.qe MODEL.");
  }
  if (_candidates == 1) {
    problems.add(settings.locate("decode.rerank") +
                 ": a beam of 1 leaves no choice. Give decode.candidates.");
  }
  if (std::cmp_less(_candidates, _kept)) {
    problems.add(cat(settings.locate("decode.n_best"), ": cannot be more than decode.candidates."));
  }
  problems.raise();
}

void Judge::review(std::span<const Segment* const> segments,
                   std::span<std::optional<Translation>> found) const {
  if (_settings.reranking == Reranking::None && !_estimator) return;
  std::vector<Case> cases;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    std::optional<Translation>& translation = found[i];
    if (translation && !segments[i]->is_copied()) cases.push_back({&segments[i]->passage, &*translation});
  }
  if (_settings.reranking == Reranking::Consensus) rank_by_consensus(cases);
  if (_estimator) {
    const bool reranks = _settings.reranking == Reranking::Quality;
    estimate_quality(cases, *_estimator, reranks ? std::optional(_settings.quality_weight) : std::nullopt);
  }
  for (const auto& [source, translation] : cases) {
    translation->candidates.resize(std::min(translation->candidates.size(), _kept));
    if (translation->quality && translation->quality < _settings.review_below) {
      translation->flags.insert(Flag::Poor);
    }
  }
}

}  // namespace zoo::nmt
