#include "plugins/qe/line.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "zoo/line_reader.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::qe {
namespace {

constexpr std::int64_t lines_to_guess_from = 1000;
constexpr const char* scripts_without_blanks =
    R"(\p{sc:Han}\p{sc:Hiragana}\p{sc:Thai}\p{sc:Lao}\p{sc:Khmer}\p{sc:Myanmar})";

/// Letters and digits, with the hyphens, apostrophes and decimal marks among them; or any other character.
Pattern raw_word() {
  const std::string letters = cat(R"([^\p{Z}\p{P}\p{S}\p{Cc}\x{200B})", scripts_without_blanks, "]++");
  // Marks of direction and the like are invisible, so none starts a word.
  return Pattern(cat(R"((?!\p{Cf}))", letters, R"((?:(?:[-_'’]|(?<=\d)[.,:](?=\d)))", letters,
                     R"(){0,20}+|(?![\s\p{Cf}])\X)"));
}

std::int64_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

WrittenWords cut_words(std::string_view line, TextForm form) {
  static const Pattern word = raw_word();
  if (form == TextForm::Raw) return word.find_all(line);
  WrittenWords words;
  for (std::size_t begin = line.find_first_not_of(" \t"); begin != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(" \t", begin);
    words.push_back(line.substr(begin, end - begin));
    begin = line.find_first_not_of(" \t", end);
  }
  return words;
}

Words split_words(std::string_view line) {
  const WrittenWords words = cut_words(line, TextForm::Tokenised);
  return {words.begin(), words.end()};
}

Words tidy_words(std::string_view line, TextForm form) {
  const WrittenWords written = cut_words(line, form);
  Words words(written.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = tidy(written[i]);
    std::ranges::replace(words[i], ' ', '_');  // What was a no-break space.
    if (words[i].empty()) words[i] = "_";
  }
  return words;
}

void FormCounter::add(std::string_view line) {
  // Punctuation that clings to a word, or more characters in a row than a word has.
  static const Pattern sign(
      cat(R"(\p{L}(?:[,;!?]\s|[.!?]\s*$|[。，、！？।؟،])|[)", scripts_without_blanks, "]{12}"));
  _lines += line.empty() ? 0 : 1;
  _raw += sign.find_all(line).empty() ? 0 : 1;
}

TextForm guess_form(const Inputs& inputs) {
  bool is_raw = false;
  for (const Corpus& corpus : inputs) {
    if (corpus.contains("tags")) return TextForm::Tokenised;
    for (const char* input : {"source", corpus.contains("translation") ? "translation" : "target"}) {
      if (!corpus.contains(input)) continue;
      FormCounter counter;
      for (LineReader lines(corpus.at(input)); const std::optional<std::string_view> line = lines.next();) {
        counter.add(*line);
        if (lines.line_number() >= lines_to_guess_from) break;
      }
      is_raw = is_raw || counter.is_raw();
    }
  }
  return is_raw ? TextForm::Raw : TextForm::Tokenised;
}

records::Field spans_field(std::string name) {
  using records::Type;
  return records::Field::list(std::move(name), {{"start", Type::Integer}, {"end", Type::Integer}, {"text"}});
}

records::Row spans_of(std::string_view line, const WrittenWords& words, const std::vector<bool>& is_marked) {
  records::Row spans;
  std::int64_t end = 0;
  const char* counted = line.data();
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (!is_marked[word]) continue;
    const char* first = words[word].data();
    while (word + 1 < words.size() && is_marked[word + 1]) ++word;
    const std::string_view text(first, words[word].data() + words[word].size());
    const std::int64_t start = end + count_characters({counted, first});
    end = start + count_characters(text);
    counted = first + text.size();
    spans.emplace_back(records::Row{start, end, text});
  }
  return spans;
}

}  // namespace zoo::qe
