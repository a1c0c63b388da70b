#include "plugins/nmt/memory.h"

#include <utility>

#include "plugins/nmt/documents/bare_unit.h"
#include "plugins/nmt/documents/formats.h"
#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/documents/tmx.h"
#include "plugins/nmt/documents/xliff.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

const Pattern& mark_tag() {
  static const Pattern tag("<([0-9]++)/>");
  return tag;
}

/// Formats differ on what is a mark and what is a value.
std::string with_marks_as_values(const std::string& line) {
  return line.find("/>") == std::string::npos ? line : mark_tag().replace(line, "{${1}}");
}

/// Unlike `tidy`, it keeps a translator's no-break spaces.
std::string without_line_breaks(const std::string& text) {
  static const Pattern blanks(R"([\t\n\r ]++)");
  return text.find_first_of("\t\n\r") == std::string::npos ? text : blanks.replace(text, " ");
}

}  // namespace

TranslationMemory::TranslationMemory(const std::vector<std::string>& files, const LanguagePair& languages) {
  for (const std::string& path : files) {
    const InputFile file{path, path};
    const std::unique_ptr<StoredPairs> pairs =
        document_format_of(path) == "xliff"
            ? read_xliff(file)
            : read_tmx(file, languages, "decode.source_locale and decode.target_locale");
    read(*pairs, path);
    const std::string written = pairs->languages().target;
    if (!written.empty() && !languages.target.empty() && !is_same_language(written, languages.target)) {
      throw InputError(cat(path, " has translations into ", quote(written), ", and this command writes ",
                           quote(languages.target), ". Give another decode.memory."));
    }
  }
}

void TranslationMemory::read(StoredPairs& pairs, const std::string& name) {
  Tally unlike;
  std::int64_t count = 0;
  while (std::optional<StoredPair> pair = pairs.next()) {
    const BareUnit source(std::move(pair->source));
    const BareUnit target(std::move(pair->target));
    if (source.text().empty() || target.text().empty()) continue;
    const std::optional<RichText> numbered = source.numbered(target);
    if (!numbered) {
      unlike.add([&] { return cat("at line ", pair->line); });
      continue;
    }
    ++count;
    Match& match = _matches[with_marks_as_values(tidy(tagged_line(source.text())))];
    if (!match.text.empty() && !match.needs_review && pair->needs_review) continue;
    match = {with_marks_as_values(without_line_breaks(tagged_line(*numbered))), pair->needs_review};
  }
  const auto [source, target] = pairs.languages();
  unlike.report(name, "left out, as source and translation differ in their markup", "pair");
  log(count == 0 ? Severity::Warning : Severity::Info,
      cat(name, ": a memory of ", count_of(count, "translation"),
          source.empty() || target.empty() ? "" : cat(" from ", source, " to ", target)));
}

std::optional<TranslationMemory::Match> TranslationMemory::find(std::string_view line) const {
  if (_matches.empty()) return std::nullopt;
  const std::string source = tidy(line);
  const auto found = _matches.find(with_marks_as_values(source));
  if (found == _matches.end()) return std::nullopt;
  Match match = found->second;
  for (const std::string_view mark : mark_tag().find_all(source)) {
    const std::string value = with_marks_as_values(std::string(mark));
    if (const std::size_t at = match.text.find(value); at != std::string::npos) {
      match.text.replace(at, value.size(), mark);
    }
  }
  return match;
}

}  // namespace zoo::nmt
