#include "plugins/asr/output/cues.h"

#include <algorithm>
#include <limits>
#include <span>

#include "plugins/asr/output/pieces.h"
#include "plugins/asr/text.h"
#include "zoo/display_width.h"
#include "zoo/pattern.h"

namespace zoo::asr {
namespace {

/// What a reader minds. Cues and lines are chosen for the least sum of these.
namespace nuisance {

constexpr double cue = 10;
constexpr double full_cue = 12;  // Times the square of how full it is, which evens cues out.
constexpr double uneven_line = 100;
constexpr double short_cue = 20;
constexpr double hurry = 30;  // Times the share of the time to read it that is lacking.
constexpr double sentence_within = 8;
constexpr double second_of_pause_within = 25;

constexpr double break_after_clause = 4;
constexpr double break_after_phrase = 5;
constexpr double break_after_word = 12;
constexpr double break_after_particle = 15;
constexpr double break_without_blank = 16;
constexpr double break_after_title = 30;

constexpr double forbidden = std::numeric_limits<double>::infinity();

}  // namespace nuisance

constexpr double short_pause = 0.3;  // In seconds.
constexpr double parting_pause = 1;  // No cue spans one.

/// What no line ends in the middle of.
struct CuePiece {
  Interval time;
  std::string text;
  const std::string* speaker;
  std::int64_t blank;  // The columns before it, unless it starts a line.
  std::int64_t width;
  double break_cost = 0;  // Of ending a line or a cue after it.
  double join_cost = 0;   // Of going on after it in the same cue.
};

void weigh_joint(CuePiece& piece, const CuePiece& next, bool ends_phrase) {
  static const Pattern title(R"(^(?:Mrs?|Ms|Dr|Prof|St|(?!I\.)\p{Lu})\.$)");
  static const Pattern sentence(R"([\p{STerm}…] ?[\p{Pe}\p{Pf}"']*$)");
  static const Pattern clause(R"([,;:—–、，；：،؛][\p{Pe}\p{Pf}"']*$)");
  static const Pattern particle(R"(^\p{Ll}{1,3}$)");  // Most articles and prepositions are this short.
  const auto is = [&](const Pattern& kind) { return !kind.find_all(piece.text).empty(); };
  using namespace nuisance;

  if (is(title) && !ends_phrase) {
    piece.break_cost = break_after_title;
  } else if (is(sentence)) {
    piece.join_cost = sentence_within;
  } else if (is(clause)) {
    piece.break_cost = break_after_clause;
  } else if (ends_phrase) {
    piece.break_cost = break_after_phrase;
  } else if (next.blank == 0) {
    piece.break_cost = break_without_blank;
  } else {
    piece.break_cost = is(particle) ? break_after_particle : break_after_word;
  }
  const double pause = std::max(next.time.begin - piece.time.end, 0.0);
  piece.break_cost *= short_pause / (short_pause + pause);
  piece.join_cost += second_of_pause_within * std::max(pause - short_pause, 0.0);
  if (pause >= parting_pause || *piece.speaker != *next.speaker) piece.join_cost = forbidden;
}

std::vector<CuePiece> pieces_in(const WholeRecording& recording) {
  std::vector<CuePiece> pieces;
  for (const PlacedPhrase& phrase : recording.phrases) {
    for (bool is_first = true; const Word& word : unbreakable_pieces(phrase)) {
      const std::string text = word.text.substr(word.text.starts_with(' ') ? 1 : 0);
      const bool has_blank =
          is_first && !pieces.empty() ? *blank_between(pieces.back().text, text) == ' ' : text != word.text;
      CuePiece piece{{word.begin, word.end}, text, &phrase.speaker, has_blank ? 1 : 0, display_width(text)};
      if (!pieces.empty()) weigh_joint(pieces.back(), piece, is_first);
      pieces.push_back(std::move(piece));
      is_first = false;
    }
  }
  return pieces;
}

/// Counts the fewest lines that hold some pieces.
struct LineCount {
  void add(const CuePiece& piece, std::int64_t line_length) {
    const bool wraps = column + piece.blank + piece.width > line_length;
    lines += wraps ? 1 : 0;
    column = piece.width + (wraps ? 0 : column + piece.blank);
    columns += piece.blank + piece.width;
  }

  std::int64_t column;
  std::int64_t columns = column;  // In all lines.
  std::int64_t lines = 1;
};

/// The cheapest way to cut a row of pieces, up to each place in it.
class Cuts {
 public:
  explicit Cuts(std::size_t pieces) : _costs(pieces + 1, nuisance::forbidden), _starts(pieces + 1) {}

  double& cost(std::size_t end) { return _costs[end]; }
  std::size_t start(std::size_t end) const { return _starts[end]; }

  void offer(std::size_t start, std::size_t end, double total) {
    if (total >= _costs[end]) return;
    _costs[end] = total;
    _starts[end] = start;
  }

 private:
  std::vector<double> _costs;
  std::vector<std::size_t> _starts;  // Of the last part.
};

class CueMaker {
 public:
  CueMaker(const SubtitleSettings& settings, SpeakerNames names) : _settings(settings), _names(names) {}

  std::vector<Cue> operator()(std::span<const CuePiece> pieces, double end_of_recording) const {
    Cuts cuts(pieces.size());
    cuts.cost(0) = 0;
    for (std::size_t first = 0; first < pieces.size(); ++first) {
      const double begin = pieces[first].time.begin;
      LineCount count{display_width(prefix(pieces[first])) + pieces[first].width};
      double joints = 0;
      for (std::size_t end = first + 1;; ++end) {
        const CuePiece& last = pieces[end - 1];
        const double next = end < pieces.size() ? pieces[end].time.begin : end_of_recording;
        const double own = cue_cost(count.columns, std::max(next, last.time.end) - begin);
        cuts.offer(first, end, cuts.cost(first) + own + joints + last.break_cost);
        if (end == pieces.size() || last.join_cost == nuisance::forbidden) break;
        joints += last.join_cost;
        count.add(pieces[end], _settings.line_length);
        if (count.lines > _settings.lines || pieces[end].time.end - begin > _settings.max_seconds) break;
      }
    }
    std::vector<Cue> cues;
    for (std::size_t end = pieces.size(); end > 0; end = cuts.start(end)) {
      const auto own = pieces.first(end).subspan(cuts.start(end));
      cues.push_back({.begin = to_milliseconds(own.front().time.begin),
                      .end = to_milliseconds(own.back().time.end),
                      .speaker = *own.front().speaker,
                      .lines = balanced_lines(own)});
    }
    std::ranges::reverse(cues);
    return cues;
  }

 private:
  std::string prefix(const CuePiece& first) const {
    return _names == SpeakerNames::InText && !first.speaker->empty() ? *first.speaker + ": " : "";
  }

  /// `room` is the time until the next cue.
  double cue_cost(std::int64_t columns, double room) const {
    const auto size = static_cast<double>(columns);
    const double fullness = size / static_cast<double>(_settings.lines * _settings.line_length);
    const double needed = size / _settings.reading_speed;
    room = std::clamp(room, 0.0, _settings.max_seconds);
    return nuisance::cue + (nuisance::full_cue * fullness * fullness) +
           (room < _settings.min_seconds ? nuisance::short_cue : 0) +
           (room < needed ? nuisance::hurry * (1 - (room / needed)) : 0);
  }

  /// As few as hold the pieces.
  std::vector<std::string> balanced_lines(std::span<const CuePiece> pieces) const {
    const std::int64_t indent = display_width(prefix(pieces[0]));
    LineCount count{indent + pieces[0].width};
    for (const CuePiece& piece : pieces.subspan(1)) count.add(piece, _settings.line_length);

    std::vector<Cuts> cuts(count.lines + 1, Cuts(pieces.size()));  // Into no line, into one, and so on.
    cuts[0].cost(0) = 0;
    for (std::size_t line = 1; line < cuts.size(); ++line) {
      for (std::size_t first = 0; first < pieces.size(); ++first) {
        std::int64_t width = (first == 0 ? indent : 0) - pieces[first].blank;
        for (std::size_t last = first; last < pieces.size(); ++last) {
          width += pieces[last].blank + pieces[last].width;
          if (last > first && width > _settings.line_length) break;
          const double fullness = static_cast<double>(width) / static_cast<double>(_settings.line_length);
          const double own = (nuisance::uneven_line * fullness * fullness) + pieces[last].break_cost;
          cuts[line].offer(first, last + 1, cuts[line - 1].cost(first) + own);
        }
      }
    }

    std::vector<std::string> lines(count.lines);
    lines[0] = prefix(pieces[0]);
    for (std::size_t line = lines.size(), end = pieces.size(); line > 0; --line) {
      const std::size_t first = cuts[line].start(end);
      for (std::size_t i = first; i < end; ++i) {
        lines[line - 1].append(i == first ? 0 : pieces[i].blank, ' ') += pieces[i].text;
      }
      end = first;
    }
    return lines;
  }

  SubtitleSettings _settings;
  SpeakerNames _names;
};

}  // namespace

std::int64_t Cue::columns() const {
  std::int64_t sum = 0;
  for (const std::string& line : lines) sum += display_width(line);
  return sum;
}

std::vector<Cue> make_cues(const WholeRecording& recording, const SubtitleSettings& settings,
                           SpeakerNames names) {
  return CueMaker(settings, names)(pieces_in(recording), recording.span().end);
}

}  // namespace zoo::asr
