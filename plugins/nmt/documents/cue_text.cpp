#include "plugins/nmt/documents/cue_text.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <vector>

#include "plugins/nmt/documents/html_syntax.h"
#include "plugins/nmt/documents/inlines.h"
#include "zoo/pattern.h"

namespace zoo::nmt {
namespace {

const std::string leading_tags = R"(^(?:\s|<(?!v[ .])[^<>]*>|\{[^{}]*\})*+)";
const std::string speaker_name = R"((?:\p{Lu}[\p{Lu}\d_ .]{0,20}|\p{L}+_\d+):\s)";

RichText tagged_words(std::string_view lines, SubtitleFormat format) {
  static const Pattern word_times(R"(<[0-9]+:[0-9:.]+>(?:<c>([^<]*)</c>)?)");
  static const Pattern style_of_each_line(R"(</([biu])> <\1>)");
  static const Pattern joiner(R"(\x{2060})");
  static const Pattern subrip_tags(
      R"((?i)</?(?:[bius]|br|font)(?:\s[^<>]*)?/?>|\{(?:\\[^{}]*|/?[biu])\}|\\[Nh](?!\p{Ll}))");
  static const Pattern web_tags(R"(<rt>[^<]*</rt>|</?[A-Za-z][^<>]*>)");
  const bool is_web = format == SubtitleFormat::WebVtt;
  const std::string plain = style_of_each_line.replace(word_times.replace(lines, "${1}"), " ");
  RichText text;
  std::string_view rest = plain;
  const auto add_words = [&](std::string_view words) {
    add_inline(text, {Inline::Kind::Text, is_web ? unescape_html(words) : joiner.replace(words, "")});
  };
  for (const std::string_view tag : (is_web ? web_tags : subrip_tags).find_all(plain)) {
    add_words({rest.begin(), tag.begin()});
    text.push_back({tag.starts_with("<rt>") ? Inline::Kind::Value : Inline::Kind::Mark, std::string(tag)});
    rest = {tag.end(), rest.end()};
  }
  add_words(rest);
  pair_tags(text);
  return text;
}

bool is_one_pair(std::span<const Inline> text) {
  int depth = 0;
  const auto is_outside = [&](const Inline& piece) {
    if (piece.kind == Inline::Kind::Opening) ++depth;
    if (piece.kind == Inline::Kind::Closing) --depth;
    return depth == 0;
  };
  return text.front().kind == Inline::Kind::Opening &&
         std::ranges::find_if(text, is_outside) == std::prev(text.end());
}

}  // namespace

CueText read_cue_text(std::string_view lines, SubtitleFormat format) {
  using enum Inline::Kind;
  static const Pattern opening(R"(^(?:[\s>\x{266A}\x{266B}]|\p{Pd}(?!\d)|)" + speaker_name + ")+");
  static const Pattern closing(R"((?<![\s\x{266A}\x{266B}])[\s\x{266A}\x{266B}]++\z)");
  const auto size_of = [](const Pattern& pattern, const Inline& piece) {
    const auto found = piece.kind == Text ? pattern.find_all(piece.text) : std::vector<std::string_view>();
    return found.empty() ? 0 : found[0].size();
  };
  CueText cue;
  RichText text = tagged_words(lines, format);
  std::span<Inline> rest = text;
  while (!rest.empty()) {
    Inline& first = rest.front();
    Inline& last = rest.back();
    if (first.kind == Mark || first.text.empty()) {
      cue.before += first.text;
      rest = rest.subspan(1);
    } else if (last.kind == Mark || last.text.empty()) {
      cue.after.insert(0, last.text);
      rest = rest.first(rest.size() - 1);
    } else if (is_one_pair(rest)) {
      first.kind = last.kind = Mark;
    } else if (const std::size_t head = size_of(opening, first); head > 0) {
      cue.before += write_cue_text({{Text, first.text.substr(0, head)}}, format);
      first.text.erase(0, head);
    } else if (const std::size_t tail = size_of(closing, last); tail > 0) {
      cue.after.insert(0, last.text, last.text.size() - tail);
      last.text.resize(last.text.size() - tail);
    } else {
      break;
    }
  }
  cue.words.assign(rest.begin(), rest.end());
  return cue;
}

std::string write_cue_text(const RichText& words, SubtitleFormat format) {
  // SubRip has no escapes, so an invisible word joiner breaks up what players would take for tags or times.
  static const Pattern syntax(R"(<(?=[/A-Za-z]|\z)|\{(?=\\|/?[biu]\})|\\(?=[Nnh])|--(?=>))");
  std::string written;
  for (const Inline& piece : words) {
    if (piece.kind != Inline::Kind::Text) {
      written += piece.text;
    } else {
      written += format == SubtitleFormat::WebVtt ? escape_html(piece.text)
                                                  : syntax.replace(piece.text, "${0}\u2060");
    }
  }
  return written;
}

bool starts_turn(std::string_view line) {
  static const Pattern turn(leading_tags +
                            R"((?:\p{Pd}(?!\d)|>>|&gt;&gt;|[\[\x{266A}\x{266B}]|\([^()]*\)\s*(?:<|\z)))");
  return !turn.find_all(line).empty();
}

std::string_view speaker_of(std::string_view line) {
  static const Pattern speaker(leading_tags + R"(\K(?:<v[ .][^<>]*>|)" + speaker_name + ')');
  const std::vector<std::string_view> found = speaker.find_all(line);
  return found.empty() ? std::string_view() : found[0];
}

}  // namespace zoo::nmt
