#include "plugins/qe/batcher.h"

#include <ATen/ATen.h>

namespace zoo::qe {
namespace {

float label_at(const std::string& tags, std::size_t place) {
  return tags.empty() ? Segment::unknown : static_cast<float>(tags[place] == Segment::bad);
}

/// Stands in for a missing HTER in training.
float share_of_bad_tags(const Segment& segment) {
  if (segment.word_tags.empty()) return Segment::unknown;
  const auto edits =
      static_cast<float>(std::ranges::count(segment.word_tags + segment.gap_tags, Segment::bad));
  return std::min(edits / static_cast<float>(segment.word_tags.size()), 1.0F);
}

}  // namespace

float share_of(const Window& window, const Segment& segment, std::size_t windows) {
  return static_cast<float>(window.target.size() + 1) /
         static_cast<float>(segment.translation.size() + windows);
}

float certain_hter(const Segment& segment) {
  if (!segment.source.empty() && !segment.translation.empty()) return Segment::unknown;
  return segment.source.empty() == segment.translation.empty() ? 0 : 1;
}

Batcher::Batcher(const Lexicon& lexicon, const CountFeatures* counts) : _lexicon(lexicon), _counts(counts) {
  const auto& [backbone, tokenizer] = lexicon.encoder;
  if (backbone) _subwords.emplace(*tokenizer, backbone->max_length());
}

void Batcher::add_written(const Window& window, const WrittenWords& source, const WrittenWords& translation) {
  if (!_subwords) return;
  const Tokenizer& tokenizer = *_lexicon.encoder.tokenizer;
  const Subwords second(tokenizer, std::span(source).subspan(window.first_source_word, window.source.size()));
  _subwords->add({tokenizer, std::span(translation).subspan(window.first_word, window.target.size())},
                 &second);
}

void Batcher::add(const Window& window, const Trust& trust) {
  for (const std::string& word : window.source) _source.add(_lexicon.source.id_of(word));
  _source.add(WordList::end);
  _target.add(WordList::start);
  _is_fair.push_back(0);
  for (const std::string& word : window.target) {
    _words.push_back(_target.size());
    _target.add(_lexicon.target.id_of(word));
    _is_fair.push_back(trust.is_fair && _lexicon.trusts_expert() ? 1 : 0);
  }
  _target.add(WordList::end);
  _is_fair.push_back(0);
  _source.end_sequence();
  _target.end_sequence();
  if (_counts != nullptr) _counts->describe(window, trust.left_out, _source_features, _target_features);
}

void Batcher::add(const Segment& segment, const Trust& trust) {
  const std::vector<Window> windows = windows_of(segment.source, segment.translation);
  const WrittenWords source = segment.source_line.words();
  const WrittenWords translation = segment.translation_line.words();
  for (const Window& window : windows) {
    add(window, trust);
    add_written(window, source, translation);
    _segment_of.push_back(std::ssize(_hter));
    _shares.push_back(share_of(window, segment, windows.size()));
    const std::size_t end = window.first_word + window.target.size();
    _certain_gaps.push_back(segment.translation.empty() ? certain_hter(segment) : Segment::unknown);
    _certain_gaps.resize(_target.size(), Segment::unknown);
    _word_labels.push_back(Segment::unknown);
    for (std::size_t word = window.first_word; word < end; ++word) {
      _word_labels.push_back(label_at(segment.word_tags, word));
      _gap_labels.push_back(label_at(segment.gap_tags, word));
    }
    _word_labels.push_back(Segment::unknown);
    // The gap between two windows belongs to the later.
    _gap_labels.insert(
        _gap_labels.end(),
        {&window == &windows.back() ? label_at(segment.gap_tags, end) : Segment::unknown, Segment::unknown});
  }
  _hter.push_back(segment.hter);
  _rough_hter.push_back(segment.hter == Segment::unknown ? share_of_bad_tags(segment) : segment.hter);
  _certain_hter.push_back(certain_hter(segment));
  _scores.push_back(segment.score);
}

Batch Batcher::finish() const {
  const auto by_token = [](const std::vector<float>& values, const PackedTokens& tokens) {
    return values.empty() ? at::zeros({tokens.size(), 1}) : at::tensor(values).view({tokens.size(), -1});
  };
  Batch batch{.tensors = {{"words", at::tensor(_words)},
                          {"source_features", by_token(_source_features, _source)},
                          {"target_features", by_token(_target_features, _target)},
                          {"is_fair", by_token(_is_fair, _target)},
                          {"word_label", at::tensor(_word_labels)},
                          {"gap_label", at::tensor(_gap_labels)},
                          {"segment_of", at::tensor(_segment_of)},
                          {"shares", at::tensor(_shares)},
                          {"hter", at::tensor(_hter)},
                          {"score", at::tensor(_scores)},
                          {"rough_hter", at::tensor(_rough_hter)},
                          {"certain_hter", at::tensor(_certain_hter)},
                          {"certain_gaps", at::tensor(_certain_gaps)}}};
  _source.store("source", batch);
  _target.store("target", batch);
  if (_subwords) _subwords->store(batch);
  return batch;
}

quality::Estimator::Input input_of(const Batch& batch) {
  const NamedTensors& tensors = batch.tensors;
  return {{tensors.at("source"), ops::Ragged(batch.on_cpu.at("source_lengths"))},
          {tensors.at("target"), ops::Ragged(batch.on_cpu.at("target_lengths"))},
          tensors.at("source_features"),
          tensors.at("target_features"),
          (tensors.at("target") != WordList::start)
              .logical_and(tensors.at("target") != WordList::end)
              .to(at::kFloat),
          tensors.at("is_fair")};
}

}  // namespace zoo::qe
