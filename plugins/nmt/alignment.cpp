#include "plugins/nmt/alignment.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "plugins/nmt/passage.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

// In nats.
constexpr double most_evidence = 8;
constexpr double anchor_evidence = 100;

}  // namespace

Alignment::Alignment(std::string_view translation, std::vector<Anchor> anchors, const Vocabulary& vocabulary)
    : _text(to_code_points(translation)) {
  cut(std::move(anchors));
  // Word by word, so that a token without a spelling shifts no more than the rest of its word.
  for (const std::u32string_view word : words_of(_text)) {
    const std::size_t first = word.data() - _text.data();
    const std::size_t last = first + word.size() - 1;
    for (std::size_t at = first; const Token token : vocabulary.encode(to_utf8(word))) {
      const std::size_t length = std::ranges::count_if(vocabulary.spelling(token), [](unsigned char byte) {
        return byte != ' ' && (byte < 0x80 || byte >= 0xC0);
      });
      _tokens.push_back(token);
      _characters.push_back({std::min(at, last), std::min(at + std::max<std::size_t>(length, 1), last + 1)});
      at += length;
    }
  }
}

void Alignment::cut(std::vector<Anchor> anchors) {
  std::ranges::stable_sort(anchors, std::greater(), [](const Anchor& anchor) { return anchor.text.size(); });
  for (std::size_t at = 0; at < _text.size();) {
    const auto anchor = std::ranges::find_if(anchors, [&](const Anchor& one) {
      return text().substr(at).starts_with(one.text) &&
             (!is_word_character(one.text[0]) || is_word_edge(_text, at + one.text.size()));
    });
    Piece piece{{at, at + 1}, is_word_character(_text[at]), std::nullopt};
    if (anchor != anchors.end()) {
      piece = {{at, at + anchor->text.size()}, true, anchor->place};
      anchors.erase(anchor);
    } else {
      while (!is_word_edge(_text, piece.end)) ++piece.end;
    }
    if (piece.is_word || _text[at] != U' ') _pieces.push_back(piece);
    at = piece.end;
  }
}

std::vector<double> Alignment::affinities(Stretch source, std::span<const float> by_stretch,
                                          std::span<const float> by_rest) const {
  std::vector<double> affinities(_pieces.size());
  for (std::size_t token = 0; token < std::min(by_stretch.size(), _tokens.size()); ++token) {
    const auto [begin, end] = _characters[token];
    std::size_t piece = std::ranges::upper_bound(_pieces, begin, {}, &Piece::end) - _pieces.begin();
    for (; piece < _pieces.size() && _pieces[piece].begin < end; ++piece) {
      affinities[piece] += by_stretch[token] - by_rest[token];
    }
  }
  for (std::size_t piece = 0; piece < _pieces.size(); ++piece) {
    affinities[piece] = std::clamp(affinities[piece], -most_evidence, most_evidence);
    if (const std::optional<std::size_t> place = _pieces[piece].place) {
      affinities[piece] = *place >= source.begin && *place < source.end ? anchor_evidence : -anchor_evidence;
    }
  }
  return affinities;
}

}  // namespace zoo::nmt
