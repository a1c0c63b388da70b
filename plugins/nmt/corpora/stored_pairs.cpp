#include <optional>
#include <string>

#include "plugins/nmt/corpora/pair_file.h"
#include "plugins/nmt/corpora/sides.h"
#include "plugins/nmt/documents/po_reader.h"
#include "plugins/nmt/documents/tmx.h"
#include "plugins/nmt/documents/xliff.h"
#include "zoo/line_reader.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::string_view untranslated = "not translated";
constexpr std::string_view unreviewed = "marked for review";

void take_stored(PairFile& pairs, const StoredPair& pair, bool reverses) {
  if (pair.source.empty() || pair.target.empty()) {
    pairs.pass_over(pair.line, untranslated);
  } else if (pair.needs_review) {
    pairs.pass_over(pair.line, unreviewed);
  } else {
    pairs.take(pair.line, plain_text(reverses ? pair.target : pair.source),
               plain_text(reverses ? pair.source : pair.target));
  }
}

/// Empty if the catalogue's header has none.
std::string language_in(const std::string& header) {
  constexpr std::string_view field = "Language:";
  for (const std::string& line : split(header, '\n')) {
    if (line.starts_with(field)) return std::string(trim(std::string_view(line).substr(field.size())));
  }
  return "";
}

}  // namespace

void read_tmx_pairs(PairFile& pairs) {
  const std::vector<std::string>& wanted = pairs.settings.pair;
  const auto units = read_tmx(
      pairs.file, wanted.empty() ? LanguagePair() : LanguagePair{wanted.at(0), wanted.at(1)}, "data.pair");
  while (const std::optional<StoredPair> unit = units->next()) take_stored(pairs, *unit, false);
  pairs.name_sides(quote(units->languages().source), quote(units->languages().target));
}

void read_xliff_pairs(PairFile& pairs) {
  const auto segments = read_xliff(pairs.file);
  std::optional<LanguagePair> first;
  bool reverses = false;
  while (const std::optional<StoredPair> segment = segments->next()) {
    const LanguagePair languages = segments->languages();
    if (!first) {
      first = languages;
      reverses = is_reversed(pairs, languages.source, languages.target);
    }
    if (languages.source == first->source && languages.target == first->target) {
      take_stored(pairs, *segment, reverses);
    } else {
      pairs.pass_over(segment->line, "in other languages");
    }
  }
}

void read_po_pairs(PairFile& pairs) {
  LineReader lines(pairs.file);
  PoReader catalogue([&] { return lines.next(); }, pairs.file.name);
  std::optional<PoMessage> message = catalogue.next();
  const bool has_header = message && message->is_header();
  const bool reverses = is_reversed(pairs, "", has_header ? language_in(message->translations.at(0)) : "");
  for (; message; message = catalogue.next()) {
    if (message->is_header()) continue;
    const auto forms = message->pairs();
    if (forms.empty()) pairs.pass_over(message->line, message->has_flag("fuzzy") ? unreviewed : untranslated);
    for (const auto& [source, target] : forms) {
      pairs.take(message->line, reverses ? target : source, reverses ? source : target);
    }
  }
}

}  // namespace zoo::nmt
