#include "plugins/asr/words/hot_word_list.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/outputs.h"
#include "zoo/pattern.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// Where a value's paths start. Nothing if it came with a request or a model, neither of which may open
/// files.
std::optional<std::filesystem::path> folder_of(const Origin& origin) {
  if (origin.kind == Origin::Kind::Flag) return std::filesystem::path();
  const std::size_t before_line = origin.place.rfind(':');
  if (origin.kind != Origin::Kind::File || before_line == std::string::npos) return std::nullopt;
  return std::filesystem::path(origin.place.substr(0, before_line)).parent_path();
}

bool names_file(const Settings::Entry& entry, const std::string& value) {
  static const Pattern like_a_path(R"((?i)^(?:\.\.?|~)?/|\.(?:txt|csv|tsv|lst|list|gz)$)");
  if (!like_a_path.find_all(tidy(value)).empty()) return true;
  const std::optional<std::filesystem::path> folder = folder_of(entry.origin);
  std::error_code ignored;
  return folder && entry.values.size() == 1 && std::filesystem::is_regular_file(*folder / value, ignored);
}

void add_hot_word_file(const std::filesystem::path& file, const std::string& place,
                       std::vector<std::string>& list) {
  // Each of a server's replicas and calls reads it anew, which a pipe does not allow.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) {
    throw InputError(cat(place, ": ", quote(file.native()),
                         std::filesystem::exists(file, ignored)
                             ? " is a folder or a pipe. Save the words in a file, or give them with commas."
                             : " does not exist."));
  }
  note_reading(file);
  LineReader lines({file, file.native()});
  while (const auto line = lines.next()) {
    if (!line->starts_with("# ")) add_hot_words(*line, cat(file.native(), ':', lines.line_number()), list);
  }
}

}  // namespace

void add_hot_words(std::string_view text, const std::string& place, std::vector<std::string>& list) {
  static const Pattern entry(R"([^,;\t\r\n\x{3001}\x{FF0C}\x{FF1B}]+)");
  static const Pattern bullets_and_quotes(
      R"(^(?:[-*\x{2022}] |\d+[.)] |["'\[\p{Pi}\x{201E}\x{FEFF} ])+|["'\]\p{Pi}\p{Pf} ]+$)");
  static const Pattern curly_apostrophe(R"((?<=\p{L})\x{2019}(?=\p{L}))");
  const std::string valid = curly_apostrophe.replace(to_utf8(to_code_points(text)), "'");
  for (const std::string_view written : entry.find_all(valid)) {
    std::string phrase = bullets_and_quotes.replace(tidy(written), "");
    const std::u32string characters = to_code_points(phrase);
    if (characters.size() > max_hot_word_characters) {
      throw InputError(cat(place, ": the hot word ", quote(phrase), " has over ", max_hot_word_characters,
                           " characters. Put each on a line of its own, or commas between them."));
    }
    if (std::ranges::none_of(characters, is_word_character)) continue;
    if (list.size() == max_hot_words) {
      throw InputError(cat(place, ": there are over ", with_commas(max_hot_words),
                           " hot words. Keep those that these recordings are likely to have."));
    }
    list.push_back(std::move(phrase));
  }
}

std::vector<std::string> read_hot_words(const Settings& settings) {
  const Settings::Entry& entry = settings.entry(hot_words_key);
  const std::string place = settings.locate(hot_words_key);
  std::vector<std::string> list;
  for (const std::string& value : entry.values) {
    if (!names_file(entry, value)) {
      add_hot_words(value, place, list);
    } else if (const auto folder = folder_of(entry.origin)) {
      add_hot_word_file(*folder / value, place, list);
    } else {
      throw InputError(cat(place, ": ", quote(value),
                           " looks like a file, and none can be named here. Give the words themselves."));
    }
  }
  if (list.empty() && !entry.values.empty()) throw InputError(place + ": holds no words.");
  return list;
}

bool names_hot_word_file(const Settings& settings) {
  const Settings::Entry& entry = settings.entry(hot_words_key);
  return std::ranges::any_of(entry.values,
                             [&](const std::string& value) { return names_file(entry, value); });
}

}  // namespace zoo::asr
