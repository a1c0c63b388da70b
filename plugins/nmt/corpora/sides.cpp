#include "plugins/nmt/corpora/sides.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <map>
#include <string_view>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// The two-letter code for each of "de", "deu", "german" and "deutsch".
std::map<std::string, std::string> languages_by_name() {
  std::map<std::string, std::string> codes;
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
    if (std::string_view(*code).size() != 2) continue;
    const icu::Locale locale(*code);
    codes[*code] = codes[locale.getISO3Language()] = *code;
    for (const icu::Locale& reader : {icu::Locale::getEnglish(), locale}) {
      icu::UnicodeString name;
      std::string text;
      codes.emplace(fold(locale.getDisplayLanguage(reader, name).toUTF8String(text)), *code);
    }
  }
  codes.erase("");
  return codes;
}

std::string plain_name(std::string_view name) {
  std::string plain = fold(name);
  std::ranges::replace(plain, '_', '-');
  return plain;
}

/// "en" for "translation.en", as Hugging Face's corpora have it.
std::string member_name(std::string_view name) {
  return plain_name(name.substr(name.rfind('.') + 1));
}

std::string without_region(const std::string& plain) {
  return std::string(trim(std::string_view(plain).substr(0, plain.find_first_of("-("))));
}

/// Empty if it names none.
std::string language_named(const std::string& plain) {
  static const std::map<std::string, std::string> codes = languages_by_name();
  const auto found = codes.find(plain);
  return found == codes.end() ? "" : found->second;
}

std::vector<std::size_t> places_where(const std::vector<std::string>& names, const auto& holds) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (holds(names[i])) places.push_back(i);
  }
  return places;
}

std::vector<std::size_t> language_columns(const std::vector<std::string>& names) {
  return places_where(names, [&](const std::string& name) {
    const std::string plain = member_name(name);
    // Beside two others, these number the rows, and are neither Indonesian nor Norwegian.
    const bool is_key = names.size() > 2 && (plain == "id" || plain == "no");
    return !is_key && !language_named(without_region(plain)).empty();
  });
}

std::optional<Sides> sides_by_header(const std::vector<std::string>& names) {
  const auto called = [&](const std::vector<std::string>& words) {
    return places_where(
        names, [&](const std::string& name) { return std::ranges::count(words, member_name(name)) > 0; });
  };
  const std::vector<std::size_t> sources = called({"source", "src"});
  const std::vector<std::size_t> targets = called({"target", "tgt", "trg", "translation"});
  if (sources.size() == 1 && targets.size() == 1) return Sides{sources[0], targets[0], true};
  const std::vector<std::size_t> languages = language_columns(names);
  if (languages.size() != 2 || fold(names[languages[0]]) == fold(names[languages[1]])) return std::nullopt;
  return Sides{languages[0], languages[1], true};
}

std::optional<std::size_t> column_number(const std::string& word) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

std::string list_of_columns(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), quote);
  return join(quoted, ", ", 8);
}

std::size_t wanted_column(const InputFile& file, const std::vector<std::string>& names,
                          const std::string& wanted) {
  const std::optional<std::size_t> number = column_number(wanted);
  if (number && *number >= 1 && *number <= names.size()) return *number - 1;
  const std::vector<std::size_t> found = find_side(names, wanted);
  if (found.size() == 1) return found[0];
  throw InputError(cat(
      "data.pair: ", file.name, " has ", found.empty() ? "no column " : "several columns for ", quote(wanted),
      ". Its first row has ", list_of_columns(names), ". Give two of those, or their numbers from 1."));
}

}  // namespace

std::vector<std::size_t> find_side(const std::vector<std::string>& names, const std::string& wanted) {
  const std::string plain = plain_name(wanted);
  std::vector<std::size_t> exact = places_where(names, [&](const std::string& name) {
    return plain_name(name) == plain || member_name(name) == plain;
  });
  if (!exact.empty()) return exact;
  const std::string language = language_named(plain);
  return places_where(names, [&](const std::string& name) {
    const std::string own = without_region(member_name(name));
    return own == plain || (!language.empty() && language_named(own) == language);
  });
}

Sides sides_of_table(PairFile& pairs, const std::vector<std::string>& first_row, bool are_keys) {
  const std::vector<std::string>& wanted = pairs.settings.pair;
  const std::optional<Sides> usual = sides_by_header(first_row);
  Sides sides = usual.value_or(Sides());
  if (!wanted.empty()) {
    sides = {wanted_column(pairs.file, first_row, wanted.at(0)),
             wanted_column(pairs.file, first_row, wanted.at(1)),
             are_keys || usual || language_columns(first_row).size() > 2 || !column_number(wanted[0]) ||
                 !column_number(wanted[1])};
    if (sides.source == sides.target) {
      throw InputError(cat("data.pair: both stand for the column ", quote(first_row[sides.source]), " of ",
                           pairs.file.name, '.'));
    }
  } else if (!usual && (are_keys || first_row.size() != 2)) {
    throw InputError(
        cat(pairs.file.name, " has ", count_of(std::ssize(first_row), "column"), ": ",
            list_of_columns(first_row), ". ",
            first_row.size() < 2
                ? "A corpus needs two. If that is a title, give --data.pair with the header's own words."
                : "Say which are the source and the target, by name or number, as in --data.pair 1,2."));
  }
  const auto name = [&](std::size_t column) {
    return sides.are_named ? quote(first_row[column]) : cat("column ", column + 1);
  };
  pairs.name_sides(name(sides.source), name(sides.target) + (sides.are_named ? "" : ", with no header"));
  return sides;
}

bool is_reversed(PairFile& pairs, const std::string& source_language, const std::string& target_language) {
  const std::array<std::string, 2> roles{"source", "target"};
  const std::array<std::string, 2> languages{source_language, target_language};
  const auto fits = [&](const std::string& wanted, std::size_t side) {
    if (const std::optional<std::size_t> number = column_number(wanted)) return *number == side + 1;
    if (std::ranges::count(roles, fold(wanted)) > 0) return fold(wanted) == roles[side];
    return languages[side].empty() || !find_side({languages[side]}, wanted).empty();
  };
  const auto name = [&](std::size_t side) {
    return languages[side].empty() ? "its " + roles[side] : quote(languages[side]);
  };
  const std::vector<std::string>& wanted = pairs.settings.pair;
  const bool reverses = !wanted.empty() && !(fits(wanted.at(0), 0) && fits(wanted.at(1), 1));
  if (reverses && !(fits(wanted[0], 1) && fits(wanted[1], 0))) {
    throw InputError(cat("data.pair: ", pairs.file.name, " translates from ", name(0), " to ", name(1),
                         ". Give those, or target,source for the other way."));
  }
  pairs.name_sides(name(reverses ? 1 : 0), name(reverses ? 0 : 1));
  return reverses;
}

}  // namespace zoo::nmt
