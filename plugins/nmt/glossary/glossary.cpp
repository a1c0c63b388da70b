#include "plugins/nmt/glossary/glossary.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <utility>

#include "plugins/nmt/glossary/term_files.h"
#include "plugins/nmt/model_languages.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t longest_term = 200;  // In characters.
constexpr std::size_t most_terms = 1'000'000;
constexpr std::size_t most_targets = 32;

void check_term(const TermPair& pair, const PhraseFinder& banned) {
  for (const std::string& side : {pair.source, pair.target}) {
    if (to_code_points(side).size() > longest_term) {
      throw InputError(cat(pair.place, ": ", quote(side), " has over ", longest_term,
                           " characters. Whole sentences belong in a translation memory."));
    }
  }
  if (!banned.find(to_code_points(pair.target)).empty()) {
    throw InputError(cat(pair.place, ": ", quote(pair.target), " has a word of decode.banned. Remove one."));
  }
}

std::vector<GlossaryEntry> read_entries(const InputFile& file, const TermSettings& settings,
                                        const LanguagePair& models) {
  const PhraseFinder banned(settings.banned, settings.matching);
  std::vector<GlossaryEntry> entries;
  std::map<std::string, std::size_t> places;
  const std::array known{models.source, models.target};
  const bool are_known = !models.source.empty() && !models.target.empty();
  read_terms(file, settings.glossary_languages, std::span(known).first(are_known ? 2 : 0),
             [&](const TermPair& pair) {
               check_term(pair, banned);
               require_memory(256 + (10 * pair.source.size()) + pair.target.size());
               const auto [place, is_new] = places.try_emplace(pair.source, entries.size());
               if (is_new) entries.push_back({pair.source, {}});
               std::vector<std::string>& targets = entries[place->second].targets;
               if (std::ranges::count(targets, pair.target) == 0) targets.push_back(pair.target);
               if (entries.size() > most_terms || targets.size() > most_targets) {
                 throw InputError(cat(pair.place, ": a glossary may have up to ", with_commas(most_terms),
                                      " terms, each with up to ", most_targets, " translations."));
               }
             });
  if (entries.empty()) throw InputError(file.name + " holds no term with a translation.");
  inform(file.name, ": ", count_of(std::ssize(entries), "term"), ", the first from ",
         quote(entries[0].source), " to ", quote(entries[0].targets[0]));
  return entries;
}

}  // namespace

Glossary::Glossary(const Settings& settings, const Prefixer::Model& model) {
  const auto terms = read_settings<TermSettings>(settings);
  if (!terms.glossary) return;
  const std::string place = settings.locate("decode.glossary");
  if (settings.entry("decode.glossary").origin.kind == Origin::Kind::Saved) {
    throw InputError(place + ": a model may not name a file. Give --decode.glossary FILE, or none.");
  }
  // Each of a server's replicas reads it anew.
  if (!std::filesystem::is_regular_file(*terms.glossary)) {
    throw InputError(
        cat(place, ": ", quote(*terms.glossary), " is a folder or a pipe. Save the terms in a file."));
  }
  std::vector<GlossaryEntry> entries =
      read_entries({*terms.glossary, *terms.glossary}, terms, locales_of(model, settings));
  std::vector<std::string> sources(entries.size());
  std::ranges::transform(entries, sources.begin(), &GlossaryEntry::source);
  _contents = std::make_shared<Contents>(Contents{std::move(entries), PhraseFinder(sources, terms.matching)});
}

std::vector<Term> Glossary::find(std::u32string_view text) const {
  std::vector<Term> terms;
  if (empty()) return terms;
  for (const auto& [begin, end, phrase] : _contents->finder.find(text)) {
    terms.push_back({begin, end, &_contents->entries[phrase]});
  }
  return terms;
}

bool is_within(std::span<const Term> terms, std::size_t at) {
  const auto next = std::ranges::upper_bound(terms, at, {}, &Term::end);
  return next != terms.end() && next->begin < at;
}

Passage with_targets(const Passage& passage, std::span<const Term> terms, bool as_spans) {
  const std::u32string_view text = passage.text();
  Passage result;
  std::size_t done = 0;
  for (const auto& [begin, end, entry] : terms) {
    const bool has_gained_capital =
        is_upper_case(text[begin]) && !is_upper_case(to_code_points(entry->source)[0]);
    const bool opens = has_gained_capital && std::ranges::none_of(text.substr(0, begin), is_word_character);
    const std::string target = opens ? capitalised(entry->targets[0]) : entry->targets[0];
    result.add(passage, text.substr(done, begin - done));
    if (as_spans) {
      result.add({target, Span::Kind::Fixed});
    } else {
      result.add(to_code_points(target));
    }
    done = end;
  }
  result.add(passage, text.substr(done));
  return result;
}

}  // namespace zoo::nmt
