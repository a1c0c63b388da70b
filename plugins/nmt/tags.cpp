#include "plugins/nmt/tags.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

// In nats.
constexpr double least_affinity = 0.5;  // For a word to be taken into a pair.
constexpr double cost_of_misfit = 2;    // For each word that a pair has too many or too few.
constexpr double cost_of_moving = 4;    // A single tag, across the whole sentence.

bool is_numbered_tag(const Span& span) {
  static const Pattern tag(R"(^<(?:/[0-9]++|[0-9]++/?)>$)");
  return span.kind != Span::Kind::Fixed && span.text.starts_with('<') && !tag.find_all(span.text).empty();
}

}  // namespace

/// Places the tags from the outside in.
class Tags::Placer {
 public:
  Placer(const Tags& tags, const Alignment& translation, std::span<const std::vector<float>> probed)
      : _source(tags), _tags(tags._tags), _text(translation.text()), _pieces(translation.pieces()) {
    _affinities.reserve(_tags.size());
    for (std::size_t next = 0; const Tag& tag : _tags) {
      _affinities.push_back(tag.is_probed ? translation.affinities(tag.source, probed[next], probed[next + 1])
                                          : translation.affinities(tag.source, {}, {}));
      next += tag.is_probed ? 2 : 0;
    }
  }

  /// These pieces with these tags, which enclosed that stretch of the source.
  std::string write(Stretch pieces, Stretch tags, Stretch source) const {
    if (pieces.empty()) return all_of(tags);
    std::string text;
    std::size_t done = _pieces[pieces.begin].begin;
    const auto add_up_to = [&](std::size_t end) {
      if (end > done) text += to_utf8(_text.substr(done, end - done));
      done = std::max(done, end);
    };
    for (const auto& [index, own] : place(pieces, tags, source)) {
      const Tag& tag = _tags[index];
      const std::size_t last = tag.closing.value_or(index);
      if (!own.empty()) {
        add_up_to(_pieces[own.begin].begin);
        text += tag.text + write(own, {index + 1, last}, tag.source) + _tags[last].text;
        done = _pieces[own.end - 1].end;
        continue;
      }
      const bool is_first = own.begin == pieces.begin;
      const bool is_last = own.begin == pieces.end;
      const bool leans_right = is_first || (!is_last && tag.has_blank_before && !tag.has_blank_after);
      add_up_to(leans_right ? _pieces[own.begin].begin : _pieces[own.begin - 1].end);
      if (!leans_right && tag.has_blank_before && !text.ends_with(' ')) text += ' ';
      text += all_of({index, last + 1});
      if (is_first && tag.has_blank_after) text += ' ';
    }
    add_up_to(_pieces[pieces.end - 1].end);
    return text;
  }

 private:
  struct Placed {
    std::size_t tag;
    Stretch pieces;
  };

  std::string all_of(Stretch tags) const {
    std::string text;
    for (std::size_t tag = tags.begin; tag < tags.end; ++tag) text += _tags[tag].text;
    return text;
  }

  /// The outermost of the tags, in the translation's order.
  std::vector<Placed> place(Stretch pieces, Stretch tags, Stretch source) const {
    std::vector<Placed> placed;
    std::vector<std::size_t> singles;
    for (std::size_t tag = tags.begin; tag < tags.end; tag = _tags[tag].closing.value_or(tag) + 1) {
      if (_tags[tag].closing) {
        placed.push_back({tag, enclosed(tag, pieces, source, placed)});
      } else {
        singles.push_back(tag);
      }
    }
    for (std::size_t cut = pieces.begin; const std::size_t tag : singles) {
      cut = cut_for(tag, pieces, source, placed, cut);
      placed.push_back({tag, {cut, cut}});
    }
    std::ranges::sort(
        placed, {}, [](const Placed& one) { return std::tuple(one.pieces.begin, one.pieces.end, one.tag); });
    return placed;
  }

  /// The likeliest run of words that no other pair has, with the signs beside it if the source's had some.
  Stretch enclosed(std::size_t tag, Stretch pieces, Stretch source, std::span<const Placed> others) const {
    const Stretch own = _tags[tag].source;
    const auto is_free = [&](std::size_t piece) {
      return std::ranges::none_of(others, [&](const Placed& other) {
        return piece >= other.pieces.begin && piece < other.pieces.end;
      });
    };
    const bool has_all =
        !_source.has_words(source.begin, own.begin) && !_source.has_words(own.end, source.end);
    Stretch best{pieces.end, pieces.end};
    double most = -HUGE_VAL;
    for (std::size_t begin = pieces.begin; begin < pieces.end; ++begin) {
      double sum = 0;
      for (std::size_t last = begin; _pieces[begin].is_word && last < pieces.end && is_free(last); ++last) {
        if (!_pieces[last].is_word) continue;
        sum += has_all ? 1 : _affinities[tag][last] - least_affinity;
        // A compound or an elision is not parted without need.
        const int partings = (is_within_word(begin) ? 1 : 0) + (is_within_word(last + 1) ? 1 : 0);
        const double worth = sum - partings - (has_all ? 0 : cost_of_misfit * misfit({begin, last + 1}, own));
        if (worth > most) std::tie(most, best) = std::pair(worth, Stretch{begin, last + 1});
      }
    }
    if (best.empty()) return best;
    const auto is_sign = [&](std::size_t piece) { return !_pieces[piece].is_word && is_free(piece); };
    if (!_source.has_words(own.begin, own.begin + 1)) {
      while (best.begin > pieces.begin && is_sign(best.begin - 1) &&
             (has_all || !follows_blank(best.begin))) {
        --best.begin;
      }
    }
    if (!_source.has_words(own.end - 1, own.end)) {
      while (best.end < pieces.end && is_sign(best.end) && (has_all || !follows_blank(best.end))) ++best.end;
    }
    return best;
  }

  /// The piece that a single tag comes before: `earliest` or a later one, but none within a pair.
  std::size_t cut_for(std::size_t tag, Stretch pieces, Stretch source, std::span<const Placed> pairs,
                      std::size_t earliest) const {
    const std::size_t at = _tags[tag].source.begin;
    if (!_source.has_words(source.begin, at)) return earliest;
    if (!_source.has_words(at, source.end)) return pieces.end;
    const auto share = [](std::size_t place, Stretch whole) {
      return static_cast<double>(place - whole.begin) / static_cast<double>(whole.end - whole.begin);
    };
    std::size_t best = pieces.end;
    double most = -HUGE_VAL;
    double sum = 0;
    for (std::size_t cut = pieces.end - 1; cut >= std::max(earliest, pieces.begin + 1); --cut) {
      sum += _affinities[tag][cut];
      const auto holds_it = [&](const Placed& pair) {
        return pair.pieces.begin < cut && cut < pair.pieces.end;
      };
      const bool parts_words =
          follows_blank(cut) || (_pieces[cut].is_word && is_unspaced(_text[_pieces[cut].begin]));
      const double worth = sum - (cost_of_moving * std::abs(share(cut, pieces) - share(at, source)));
      if (parts_words && worth > most && std::ranges::none_of(pairs, holds_it)) {
        std::tie(most, best) = std::pair(worth, cut);
      }
    }
    return best;
  }

  /// By how many pieces of the usual length these are longer or shorter than that stretch suggests.
  double misfit(Stretch pieces, Stretch source) const {
    const auto ratio = [](std::size_t part, std::size_t whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    return static_cast<double>(_pieces.size()) *
           std::abs(ratio(_pieces[pieces.end - 1].end - _pieces[pieces.begin].begin, _text.size()) -
                    ratio(source.end - source.begin, _source._bare.text().size()));
  }

  bool follows_blank(std::size_t piece) const {
    return piece > 0 && _pieces[piece - 1].end < _pieces[piece].begin;
  }

  bool is_within_word(std::size_t cut) const {
    const auto is_link = [&](std::size_t piece) {
      return piece > 0 && piece + 1 < _pieces.size() && !follows_blank(piece) && !follows_blank(piece + 1) &&
             (_text[_pieces[piece].begin] == U'-' || _text[_pieces[piece].begin] == U'\'');
    };
    return is_link(cut) || (cut > 0 && is_link(cut - 1));
  }

  const Tags& _source;
  const std::vector<Tag>& _tags;
  std::u32string_view _text;
  const std::vector<Alignment::Piece>& _pieces;
  std::vector<std::vector<double>> _affinities;  // By tag and piece.
};

bool Tags::are_in(const Passage& passage) {
  return std::ranges::any_of(passage.spans(), is_numbered_tag);
}

Tags::Tags(const Passage& passage) {
  const std::u32string_view text = passage.text();
  bool has_blank = false;  // These three are about what came since the last character of the bare text.
  bool has_single = false;
  std::size_t first_tag = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const Span* span = passage.span(text[at]); span != nullptr && is_numbered_tag(*span)) {
      const std::size_t place = _bare.text().size();
      _tags.push_back({span->text,
                       {place, place},
                       std::nullopt,
                       at > 0 && text[at - 1] == U' ',
                       text.substr(at + 1).starts_with(U' ')});
      has_single = has_single || span->text.ends_with("/>");
    } else if (text[at] == U' ') {
      has_blank = true;
    } else {
      // A line break parts words as a blank does, and so do the tags in "<1>Home</1><2>Help</2>".
      const char32_t before = _bare.text().empty() ? U' ' : _bare.text().back();
      const bool parts = (has_single && !is_unspaced(before) &&
                          (is_word_character(text[at]) || passage.span(text[at]) != nullptr)) ||
                         (first_tag < _tags.size() && is_upper_case(text[at]) && is_word_character(before) &&
                          !is_upper_case(before) && !is_unspaced(before));
      if (before != U' ' && (has_blank || parts)) _bare.add(U" ");
      for (; first_tag < _tags.size(); ++first_tag) _tags[first_tag].source.end = _bare.text().size();
      _bare.add(passage, text.substr(at, 1));
      has_blank = has_single = false;
    }
  }
  pair_up();
}

/// So far, each tag's `source` is the gap in which it stands.
void Tags::pair_up() {
  const std::size_t size = _bare.text().size();
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < _tags.size(); ++index) {
    Tag& tag = _tags[index];
    const std::size_t gap_begin = std::exchange(tag.source, {tag.source.end, size}).begin;
    tag.is_probed = true;
    if (tag.text.ends_with("/>")) continue;
    if (!tag.text.starts_with("</")) {
      open.push_back(index);
    } else if (!open.empty() && _tags[open.back()].text.substr(1) == tag.text.substr(2)) {
      Tag& opening = _tags[open.back()];
      open.pop_back();
      // A pair without words is two single tags.
      tag.is_probed = !has_words(opening.source.begin, gap_begin);
      if (tag.is_probed) continue;
      opening.closing = index;
      opening.source.end = gap_begin;
    }
  }
  for (Tag& tag : _tags) {
    const auto [begin, end] = tag.source;
    tag.is_probed = tag.is_probed && has_words(begin, end) && (has_words(0, begin) || has_words(end, size));
  }
}

bool Tags::has_words(std::size_t begin, std::size_t end) const {
  return begin < end && std::ranges::any_of(
                            _bare.text().substr(begin, end - begin),
                            [&](char32_t c) { return _bare.span(c) != nullptr || is_word_character(c); });
}

std::vector<Anchor> Tags::anchors(const Glossary& glossary) const {
  std::vector<Anchor> anchors;
  for (std::size_t at = 0; at < _bare.text().size(); ++at) {
    if (const Span* span = _bare.span(_bare.text()[at])) anchors.push_back({at, to_code_points(span->text)});
  }
  for (const Term& term : glossary.find(_bare.text())) {
    for (const std::string& target : term.entry->targets) {
      anchors.push_back({term.begin, to_code_points(target)});
    }
  }
  return anchors;
}

std::vector<std::string> Tags::probes() const {
  const std::u32string_view text = _bare.text();
  std::vector<std::string> probes;
  for (const Tag& tag : _tags) {
    if (!tag.is_probed) continue;
    const auto [begin, end] = tag.source;
    probes.push_back(tidy(_bare.written(text.substr(begin, end - begin))));
    probes.push_back(tidy(_bare.written(text.substr(0, begin)) + _bare.written(text.substr(end))));
  }
  return probes;
}

std::string Tags::put_into(const Alignment& translation, std::span<const std::vector<float>> probed) const {
  return Placer(*this, translation, probed)
      .write({0, translation.pieces().size()}, {0, _tags.size()}, {0, _bare.text().size()});
}

}  // namespace zoo::nmt
