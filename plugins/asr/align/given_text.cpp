#include "plugins/asr/align/given_text.h"

#include <algorithm>
#include <utility>

#include "plugins/asr/text.h"
#include "plugins/asr/timed/segments.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

constexpr const char* scripts_without_blanks =
    R"(\p{sc:Han}\p{sc:Hiragana}\p{sc:Katakana}\p{sc:Thai}\p{sc:Lao}\p{sc:Khmer}\p{sc:Myanmar})";

/// All that aligning holds for a word, on both sides, over the bytes of a short one.
constexpr std::size_t bytes_held_for_each = 80;

std::vector<std::string> lines_to_time(const InputFile& input, const std::filesystem::path& recording) {
  TextFile file(input);
  std::optional<std::vector<TimedText>> segments = read_segments(file, recording);
  if (!segments) return std::move(file.lines);
  std::ranges::stable_sort(*segments, {}, &TimedText::begin);
  std::vector<std::string> lines;
  lines.reserve(segments->size());
  for (TimedText& segment : *segments) lines.push_back(std::move(segment.text));
  return lines;
}

}  // namespace

bool GivenWord::ends_sentence() const {
  static const Pattern stop(R"([.?!…。？！؟।][^\pL\pN]*$)");
  return ends_line || !stop.find_all(text).empty();
}

GivenText::GivenText(const InputFile& file, const std::filesystem::path& recording) : name(file.name) {
  static const Pattern piece(cat(R"( ?(?:[\p{Ps}\p{Pi}]*[)", scripts_without_blanks,
                                 R"(][^\s\pL\pN\p{Ps}\p{Pi}]*|[^\s)", scripts_without_blanks, "]+)"));
  static const Pattern opening(R"(^ ?[\p{Ps}\p{Pi}¿¡$£€#]+$)");
  const std::vector<std::string> lines = lines_to_time(file, recording);
  std::size_t bytes = 0;
  for (const std::string& line : lines) bytes += line.size();
  require_memory(bytes_held_for_each * bytes);

  std::string waiting;  // Punctuation that stands alone, and belongs to the next word.
  for (const std::string& written : lines) {
    const std::string bare = tidy(written);
    if (bare.empty()) continue;
    const std::string line = (words.empty() ? " " : blank_between(words.back().text, bare)) + bare;
    for (const std::string_view text : piece.find_all(line)) {
      if (!normalise(text).empty()) {
        words.push_back({std::exchange(waiting, "") += text});
      } else if (words.empty() || words.back().ends_line || !waiting.empty() ||
                 !opening.find_all(text).empty()) {
        waiting += text;
      } else {
        words.back().text += text;
      }
    }
    if (words.empty()) continue;
    words.back().text += std::exchange(waiting, "");
    words.back().ends_line = true;
  }
  if (words.empty()) throw InputError(name + " has no words to time.");
}

std::vector<std::string> keys_of(std::string_view word) {
  static const Pattern key(cat('[', scripts_without_blanks, R"(]\pM*|[^ )", scripts_without_blanks, "]+"));
  const std::string plain = normalise(word);
  const std::vector<std::string_view> keys = key.find_all(plain);
  return {keys.begin(), keys.end()};
}

}  // namespace zoo::asr
