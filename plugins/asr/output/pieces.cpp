#include "plugins/asr/output/pieces.h"

#include <algorithm>
#include <cmath>

#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

Pattern piece_pattern() {
  const char* unspaced = R"(\p{sc:Han}\p{sc:Hiragana}\p{sc:Katakana}\p{sc:Thai}\p{sc:Lao}\p{sc:Khmer})"
                         R"(\p{sc:Myanmar}\x{3001}-\x{303F}\x{30FC}\x{FF01}-\x{FF65})";
  const char* starts_no_line =
      R"(\p{Pe}\p{Pf}.,!?;:%…、。，！？；：・ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョะาๆ)";
  const char* ends_no_line = R"(\p{Ps}\p{Pi}เ-ไ)";
  // A character, and each next one that must stay with it. The last two cases are the blanks of French.
  return Pattern(cat(R"( ?\X(?:(?:(?=[)", starts_no_line, "])|(?<=[", ends_no_line, "])(?! )|(?<![", unspaced,
                     "])(?![ ", unspaced, R"(]))\X| (?=[!?;:»][!?»,.]*(?: |$))|(?<=«) \X)*+)"));
}

/// A phrase's text, with the time at each of its bytes.
class SpreadText {
 public:
  explicit SpreadText(const Phrase& phrase) {
    for (const Word& word : phrase.words) add(word);
    if (_text.empty()) add({phrase.begin, phrase.end, phrase.text});
  }

  std::string_view text() const { return _text; }

  /// `piece` lies in the text.
  Word timed(std::string_view piece) const {
    const std::size_t first = piece.data() - _text.data();
    return {_times[first + (piece.starts_with(' ') ? 1 : 0)].begin, _times[first + piece.size() - 1].end,
            std::string(piece)};
  }

 private:
  void add(const Word& word) {
    const std::string letters = tidy(word.text);
    if (letters.empty()) return;
    if (!_text.empty() && word.text.starts_with(' ')) _text += ' ';
    _times.resize(_text.size());
    _text += letters;
    const auto time_at = [&](std::size_t byte) {
      return std::lerp(word.begin, word.end, static_cast<double>(byte) / static_cast<double>(letters.size()));
    };
    for (std::size_t i = 0; i < letters.size(); ++i) _times.push_back({time_at(i), time_at(i + 1)});
  }

  std::string _text;
  std::vector<Interval> _times;
};

}  // namespace

std::vector<Word> unbreakable_pieces(const Phrase& phrase) {
  static const Pattern piece = piece_pattern();
  const SpreadText whole(phrase);
  const std::vector<std::string_view> found = piece.find_all(whole.text());
  std::vector<Word> pieces(found.size());
  std::ranges::transform(found, pieces.begin(), [&](std::string_view text) { return whole.timed(text); });
  return pieces;
}

std::vector<Word> WordEstimator::timed_words(const Phrase& phrase, const std::string& id) {
  if (phrase.words.empty()) {
    _estimated.add([&] { return cat(quote(id), " from ", std::llround(phrase.begin), " s"); });
  }
  std::vector<Word> words = phrase.words.empty() ? unbreakable_pieces(phrase) : phrase.words;
  for (Word& word : words) word.text = tidy(word.text);
  std::erase_if(words, [](const Word& word) { return word.text.empty(); });
  return words;
}

void WordEstimator::report() const {
  _estimated.report("the model", "gave words no times, so these are estimated from their lengths", "phrase");
}

}  // namespace zoo::asr
