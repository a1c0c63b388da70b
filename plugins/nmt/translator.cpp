#include "plugins/nmt/translator.h"

#include <algorithm>

#include "models/transformer/decoder_steps.h"
#include "plugins/nmt/settings.h"
#include "zoo/device.h"

namespace zoo::nmt {
namespace {

/// A single line may hold a whole book, so its segments are batched too.
constexpr std::size_t least_segments_at_once = 32;

}  // namespace

Translator::Translator(const transformer::EncoderDecoder& network, const Vocabularies& vocabularies,
                       const Settings& settings)
    : _network(network),
      _segmenter{vocabularies.source, vocabularies.prefixer,
                 static_cast<std::size_t>(
                     settings.optional_integer("decode.max_input").value_or(vocabularies.longest_source)),
                 settings.text("decode.split") == "sentences"},
      _target(vocabularies.target),
      _options(search_options(settings)),
      _max_length(settings.optional_integer("decode.max_length").value_or(INT64_MAX)),
      _max_ratio(settings.real("decode.max_ratio")) {
  _options.start = _target.start();
  _options.end = _target.end();
  _options.banned = _target.markers();
}

std::vector<Translator::Hypotheses> Translator::search(std::span<const Segment* const> segments) const {
  std::vector<Token> tokens;
  ops::Ragged spans;
  std::vector<search::Input> inputs;
  for (const Segment* segment : segments) {
    const std::int64_t length = std::ssize(segment->tokens);
    tokens.insert(tokens.end(), segment->lead.begin(), segment->lead.end());
    tokens.insert(tokens.end(), segment->tokens.begin(), segment->tokens.end());
    tokens.push_back(_segmenter.vocabulary.end());
    spans.append(std::ssize(tokens) - spans.rows());
    const std::int64_t by_ratio = 10 + static_cast<std::int64_t>(_max_ratio * static_cast<double>(length));
    inputs.push_back(
        {std::min(std::max(by_ratio, _options.min_length), _max_length), spans[inputs.size()].size});
  }
  transformer::DecoderSteps steps(_network.decoder(),
                                  _network.encode({to_device(at::tensor(tokens)), spans}));
  return search::beam_search(steps, inputs, _options);
}

Translation Translator::join(const SegmentedLine& line,
                             const std::map<const Segment*, Hypotheses>& found) const {
  Translation translation{std::vector<Translation::Candidate>(_options.n_best)};
  std::size_t distinct = 1;
  for (const Segment& segment : line.segments) {
    for (std::size_t rank = 0; rank < translation.candidates.size(); ++rank) {
      Translation::Candidate& candidate = translation.candidates[rank];
      if (segment.tokens.empty()) {
        append_segment(candidate.text, segment.copy);
        continue;
      }
      const Hypotheses& hypotheses = found.at(&segment);
      const search::Hypothesis& hypothesis = hypotheses[std::min(rank, hypotheses.size() - 1)];
      append_segment(candidate.text, _target.decode(hypothesis.tokens));
      candidate.score += hypothesis.score;
      candidate.tokens.insert(candidate.tokens.end(), hypothesis.tokens.begin(), hypothesis.tokens.end());
      distinct = std::max(distinct, hypotheses.size());
      translation.reached_length_limit = translation.reached_length_limit || hypotheses[0].is_cut;
    }
  }
  translation.candidates.resize(distinct);
  return translation;
}

std::vector<Translation> Translator::translate(std::span<const SegmentedLine* const> lines) const {
  std::vector<const Segment*> segments;
  for (const SegmentedLine* line : lines) {
    for (const Segment& segment : line->segments) {
      if (!segment.tokens.empty()) segments.push_back(&segment);
    }
  }
  std::ranges::stable_sort(segments, {}, [](const Segment* segment) { return segment->tokens.size(); });

  std::map<const Segment*, Hypotheses> found;
  const std::size_t at_once = std::max(2 * lines.size(), least_segments_at_once);
  for (std::size_t first = 0; first < segments.size(); first += at_once) {
    const auto batch = std::span(segments).subspan(first, std::min(at_once, segments.size() - first));
    std::vector<Hypotheses> results = search(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) found[batch[i]] = std::move(results[i]);
  }

  std::vector<Translation> translations;
  translations.reserve(lines.size());
  for (const SegmentedLine* line : lines) translations.push_back(join(*line, found));
  return translations;
}

}  // namespace zoo::nmt
