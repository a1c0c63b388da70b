#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/documents/xml.h"
#include "plugins/nmt/glossary/term_files.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

enum class Standing : std::uint8_t { Preferred, Admitted, Deprecated };

/// A concept's terms in one language, by their standing.
using Synonyms = std::multimap<Standing, std::string>;

/// TBX 2 and 3 say it in a termNote, and the latter also in an element of its own.
Standing standing_in(const XmlNode& group) {
  for (const XmlNode& note : group.children) {
    if (!note.is("termNote") && !note.is("administrativeStatus")) continue;
    const std::string status = fold(tidy(note.content()));
    if (status.starts_with("preferred")) return Standing::Preferred;
    for (const char* word : {"deprecated", "superseded", "notrecommended", "obsolete"}) {
      if (status.starts_with(word)) return Standing::Deprecated;
    }
  }
  return Standing::Admitted;
}

void add_synonyms(const XmlNode& group, Synonyms& synonyms) {
  for (const XmlNode& child : group.children) {
    if (!child.is("term")) {
      add_synonyms(child, synonyms);
    } else if (const std::string term = tidy(child.content()); !term.empty()) {
      synonyms.emplace(standing_in(group), term);
    }
  }
}

using Concept = std::map<std::string, Synonyms>;  // By language.

Concept concept_of(const XmlNode& entry) {
  Concept terms;
  for (const XmlNode& set : entry.children) {
    if (set.is("langSet") || set.is("langSec")) add_synonyms(set, terms[fold(set["xml:lang"])]);
  }
  return terms;
}

/// "de" also stands for "de-AT", and the other way round.
Concept::const_iterator find_language(const Concept& terms, const std::string& tag) {
  if (terms.contains(tag)) return terms.find(tag);
  return std::ranges::find_if(terms, [&](const auto& set) { return is_same_language(set.first, tag); });
}

}  // namespace

void read_tbx(const InputFile& file, std::span<const std::string> languages, const TermSink& take) {
  XmlStream entries(file, {"termEntry", "conceptEntry"});
  std::string target_tag = languages.empty() ? "" : fold(languages[1]);
  Tally incomplete;
  while (const std::optional<XmlNode> entry = entries.next()) {
    const std::string place = cat(file.name, ':', entry->line);
    const Concept terms = concept_of(*entry);
    const auto sources = find_language(
        terms, fold(languages.empty() ? entries.root()["xml:lang"] : std::string_view(languages[0])));
    // Unless both are given, the source's is the file's own language, and there must be one other.
    for (auto other = terms.begin(); languages.empty() && other != terms.end(); ++other) {
      if (other == sources) continue;
      if (target_tag.empty()) target_tag = other->first;
      if (other->first != target_tag) {
        throw InputError(
            cat(place,
                ": it is not clear which two languages to take. Choose, as by --decode.glossary_languages ",
                sources == terms.end() ? other->first : sources->first, ',', target_tag, '.'));
      }
    }
    const auto targets = find_language(terms, target_tag);
    if (sources == terms.end() || targets == terms.end() || sources->second.empty() ||
        targets->second.empty() || targets->second.begin()->first == Standing::Deprecated) {
      incomplete.add([&] { return cat("on line ", entry->line); });
      continue;
    }
    const auto [first, end] = targets->second.equal_range(targets->second.begin()->first);
    for (const auto& [standing, source] : sources->second) {
      for (auto target = first; target != end; ++target) take({source, target->second, place});
    }
  }
  incomplete.report(file.name, "left out, for lack of a term in use in either language", "concept");
}

}  // namespace zoo::nmt
