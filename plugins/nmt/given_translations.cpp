#include "plugins/nmt/given_translations.h"

#include <nlohmann/json.hpp>

#include <utility>

#include "plugins/nmt/metrics/reference_metric.h"
#include "plugins/nmt/parallel_text.h"
#include "plugins/nmt/references.h"
#include "zoo/account.h"
#include "zoo/file_name.h"
#include "zoo/line_reader.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t translations_at_once = 1024;

/// As lines with scores, ids or several candidates have them.
bool has_fields(std::string_view line) {
  return trim(line).find('\t') != std::string_view::npos || line.find(" ||| ") != std::string_view::npos;
}

class TranslationFile {
 public:
  explicit TranslationFile(const InputFile& file) : _name(file.name), _lines(file) {
    const std::filesystem::path name = fold(file.name);
    const std::string ending = name_without_gz(name).extension();
    if (ending == ".csv" || ending == ".tsv") {
      throw InputError(
          cat("--predictions: ", _name, " is a table. Give a translation on each line, or .jsonl."));
    }
    if (ending == ".jsonl" || ending == ".ndjson" || ending == ".json") _is_json = true;
  }

  /// Nothing at the end.
  std::optional<std::string> next(std::string_view source, std::string_view reference) {
    ++_sources;
    const std::optional<std::string_view> line = _lines.next();
    if (!line) {
      _is_short = _is_short || !trim(source).empty();
      return std::nullopt;
    }
    if (trim(*line).empty()) {
      if (!_is_json.value_or(false) || trim(source).empty()) return "";
    } else if (!_is_json) {
      _is_json =
          trim(*line).starts_with('{') && !trim(source).starts_with('{') && nlohmann::json::accept(*line);
    }
    if (_is_json.value_or(false)) return text_in(*line);
    ++(has_fields(*line) && !has_fields(source) && !has_fields(reference) ? _with_fields : _without_fields);
    return std::string(*line);
  }

  /// Throws an InputError unless the file was one translation for each source.
  void finish() {
    bool is_long = false;
    while (const std::optional<std::string_view> line = _lines.next()) {
      is_long = is_long || !trim(*line).empty();
      Account(_name, "lines").leave_out("blank, past the end of another file");
    }
    if (_is_short || is_long) {
      throw InputError(cat(_name, " has ", count_of(_lines.line_number(), "line"), " for ",
                           count_of(_sources, "source line"), ". It needs one translation for each."));
    }
    if (_with_fields > _without_fields) {
      throw InputError(cat(_name, " has a tab or ||| in ", count_of(_with_fields, "line"),
                           ", as scores and n-best lists do. Give the best translations alone, or .jsonl."));
    }
  }

 private:
  std::string text_in(std::string_view line) const {
    const auto object = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (object.contains("text") && object.at("text").is_string()) return object.at("text");
    throw InputError(cat(_name, ':', _lines.line_number(),
                         ": expected a JSON object with \"text\" on each line; found ", quote(line), '.'));
  }

  std::string _name;
  LineReader _lines;
  std::optional<bool> _is_json;  // By the name, or else by the first line that is not blank.
  std::int64_t _sources = 0;
  std::int64_t _with_fields = 0;
  std::int64_t _without_fields = 0;
  bool _is_short = false;
};

std::size_t read_translations(const Settings& settings, const Inputs& inputs, const InputFile& file,
                              const std::function<void(const Observations&)>& observe) {
  TranslationFile translations(file);
  const References references(read_settings<ReferenceSettings>(settings));
  NamedTexts texts;
  const auto pass_on = [&] {
    Observations batch;
    batch.add(std::exchange(texts, {}));
    observe(batch);
  };
  std::size_t count = 0;
  for (const Corpus& corpus : inputs) {
    Corpus with_translations = corpus;
    with_translations["predictions"] = file;
    const PairAccounts untranslated(corpus);
    const PairAccounts translated(with_translations);
    read_pairs(corpus, read_settings<CorpusSettings>(settings), [&](const std::vector<LinePair>& pairs) {
      for (const LinePair& pair : pairs) {
        const std::optional<std::string> translation = translations.next(pair.source, pair.target);
        (translation ? translated : untranslated).use();
        texts["source"].push_back(pair.source);
        texts["reference"].push_back(pair.target);
        texts[further_references].push_back(references.of(count));
        texts["hypothesis"].push_back(translation.value_or(""));
        if (++count % translations_at_once == 0) pass_on();
      }
    });
  }
  translations.finish();
  references.require_size(count);
  if (count == 0) throw InputError(inputs.at(0).at("source").name + " has no lines.");
  if (!texts.empty()) pass_on();
  return count;
}

}  // namespace

GivenPredictions open_translations(const Settings& settings, const Inputs& inputs, const InputFile& file) {
  Problems problems;
  check_corpus_settings(settings, problems);
  problems.raise();
  return {.outputs = {"source", "reference", "hypothesis"},
          .metrics = {"bleu", "chrf", "ter"},
          .read = std::bind_front(read_translations, settings, inputs, file)};
}

}  // namespace zoo::nmt
