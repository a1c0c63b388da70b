#include "plugins/asr/given_transcripts.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "plugins/asr/corpus.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/text.h"
#include "plugins/asr/whisper/conventions.h"
#include "plugins/asr/whisper/english.h"
#include "zoo/pattern.h"
#include "zoo/table_reader.h"

namespace zoo::asr {
namespace {

struct GivenTranscript {
  std::int64_t line = 0;
  std::optional<std::string> id;
  std::string text;
};

/// The utterances of all corpora, by what another tool may call them.
class UtteranceIndex {
 public:
  explicit UtteranceIndex(const Inputs& inputs) {
    for (const Corpus& corpus : inputs) add(corpus);
  }

  /// Those with this id, or else with a recording of this name.
  std::span<const std::size_t> find(const std::string& id) const {
    if (const auto found = _by_id.find(id); found != _by_id.end()) return found->second;
    if (const auto found = _by_folded_id.find(fold(id)); found != _by_folded_id.end()) return found->second;
    const auto found = _by_file.find(std::filesystem::path(id).filename());
    return found == _by_file.end() ? std::span<const std::size_t>() : found->second;
  }

  std::vector<Utterance> all;
  std::vector<std::size_t> recorded;  // Those for which `zoo predict` writes a line.

 private:
  void add(const Corpus& corpus) {
    const InputFile& input = corpus.at("audio");
    Listing listing = list_transcribed(corpus);
    listing.report(input);
    const Account account(input.name, "recordings");
    Tally without_text;
    for (Utterance& utterance : listing.utterances) {
      if (utterance.text) {
        account.use();
      } else {
        account.leave_out("without a transcript");
        without_text.add([&] { return quote(utterance.id); });
      }
      _by_id[utterance.id].push_back(all.size());
      _by_folded_id[fold(utterance.id)].push_back(all.size());
      if (!utterance.clip.file.empty()) {
        _by_file[utterance.clip.file.filename()].push_back(all.size());
        recorded.push_back(all.size());
      }
      all.push_back(std::move(utterance));
    }
    if (without_text.count() == std::ssize(listing.utterances)) {
      throw InputError(cat(input.name, " has no transcripts. ", where_transcripts_go));
    }
    without_text.report(input.name, "left out, without a transcript", "utterance");
  }

  std::map<std::string, std::vector<std::size_t>> _by_id;
  std::map<std::string, std::vector<std::size_t>> _by_folded_id;
  std::map<std::string, std::vector<std::size_t>> _by_file;
};

struct TranscriptColumns {
  explicit TranscriptColumns(std::vector<std::string> names) {
    for (std::string& name : names) name = fold(name);
    const auto find = [&](std::initializer_list<const char*> candidates) -> std::optional<std::size_t> {
      for (const char* candidate : candidates) {
        if (const auto found = std::ranges::find(names, candidate); found != names.end()) {
          return found - names.begin();
        }
      }
      return std::nullopt;
    };
    // Where a file has both, as NeMo's do, "text" is the reference.
    text = find({"pred_text", "prediction", "hypothesis", "hyp", "text", "transcript", "transcription"});
    id = find({"id", "utt_id", "utterance_id", "utt", "key", "audio_filepath", "path", "file_name",
               "filename", "file_path", "audio_path", "audio", "wav", "file"});
  }

  std::optional<std::size_t> text;
  std::optional<std::size_t> id;
};

std::vector<GivenTranscript> transcripts_in_json(std::vector<GivenTranscript> lines,
                                                 const std::string& name) {
  std::erase_if(lines, [](const GivenTranscript& line) { return line.text.empty(); });
  for (GivenTranscript& line : lines) {
    const auto object = nlohmann::json::parse(line.text, nullptr, /*allow_exceptions=*/false);
    std::vector<std::string> keys;
    if (object.is_object()) {
      for (const auto& item : object.items()) keys.push_back(item.key());
    }
    const TranscriptColumns columns(keys);
    if (!columns.text || !object.at(keys[*columns.text]).is_string()) {
      throw InputError(cat(name, ':', line.line,
                           ": expected a JSON object with \"text\" on each line; found ", quote(line.text),
                           '.'));
    }
    line.text = object.at(keys[*columns.text]).get<std::string>();
    if (!columns.id) continue;
    const nlohmann::json& id = object.at(keys[*columns.id]);
    line.id = id.is_string() ? id.get<std::string>() : id.dump();
  }
  return lines;
}

std::vector<GivenTranscript> transcripts_in_table(const InputFile& file) {
  TableReader table(file, {.known_column = "text"});
  const TranscriptColumns columns(table.format().columns);
  if (!columns.text) {
    throw InputError(cat(file.name, ": expected a header with the columns id and text; found ",
                         quote(join(table.format().columns)), '.'));
  }
  std::vector<GivenTranscript> rows;
  Cells cells;
  for (Record record; table.next(record);) {
    table.format().split(record, cells);
    rows.push_back({.line = record.line, .text = std::string(from_spreadsheet(cells.text[*columns.text]))});
    if (columns.id) rows.back().id = from_spreadsheet(cells.text[*columns.id]);
  }
  return rows;
}

/// Kaldi's "ID TEXT".
GivenTranscript cut_at_leading_id(const GivenTranscript& line) {
  const std::size_t end =
      std::min({line.text.find_first_of(" \t"), line.text.find("\u00A0"), line.text.size()});
  return {line.line, line.text.substr(0, end), std::string(trim(line.text.substr(end)))};
}

/// "ID|TEXT", as LJSpeech has it, or with a comma, a semicolon or a colon.
GivenTranscript cut_at_separator(const GivenTranscript& line) {
  const std::size_t end = line.text.find_first_of("|,;:");
  if (end == std::string::npos) return {line.line, "", line.text};
  return {line.line, std::string(trim(line.text.substr(0, end))),
          std::string(trim(line.text.substr(end + 1)))};
}

/// sclite's "TEXT (ID)", or Sphinx's "TEXT (ID SCORE)".
GivenTranscript cut_at_trailing_id(const GivenTranscript& line) {
  const std::size_t open = line.text.rfind('(');
  if (open == std::string::npos || !line.text.ends_with(')')) return {line.line, "", line.text};
  static const Pattern score(R"( -?\d+$)");
  return {line.line, score.replace(line.text.substr(open + 1, line.text.size() - open - 2), ""),
          line.text.substr(0, open)};
}

/// An id that the inputs lack must be refused, and not scored as a word. But yes.wav may well say "yes".
bool seems_an_id(const std::string& word, const UtteranceIndex& utterances, bool must_be_known) {
  static const Pattern code(R"(^\S*(?:\p{L}\d|\d[_-]|[_-]\d)\S*$)");
  const std::span<const std::size_t> found = utterances.find(word);
  if (found.empty()) return !must_be_known && !code.find_all(word).empty();
  return !(normalise(utterances.all[found[0]].text.value_or("")) + ' ').starts_with(normalise(word) + ' ');
}

std::vector<GivenTranscript> transcripts_in_text(std::vector<GivenTranscript> lines,
                                                 const UtteranceIndex& utterances) {
  for (const auto cut : {cut_at_separator, cut_at_leading_id, cut_at_trailing_id}) {
    std::vector<GivenTranscript> named;
    for (const GivenTranscript& line : lines) {
      if (!line.text.empty()) named.push_back(cut(line));
    }
    const auto ids = std::ranges::count_if(named, [&](const GivenTranscript& line) {
      return seems_an_id(line.id.value_or(""), utterances, named.size() == 1 || cut == cut_at_separator);
    });
    if (2 * ids > std::ssize(named)) return named;
  }
  while (lines.size() > utterances.recorded.size() && lines.back().text.empty()) lines.pop_back();
  return lines;
}

std::vector<GivenTranscript> read_transcripts(const InputFile& file, const UtteranceIndex& utterances) {
  std::vector<GivenTranscript> lines;
  std::string first;
  for (LineReader reader(file); const std::optional<std::string_view> line = reader.next();) {
    lines.push_back({.line = reader.line_number(), .text = std::string(trim(*line))});
    if (first.empty()) first = lines.back().text;
  }
  static const Pattern json(R"(^\[?\s*\{\s*")");
  if (!json.find_all(first).empty()) return transcripts_in_json(std::move(lines), file.name);

  static const Pattern cell(R"([^,;|\t"]+)");
  static const Pattern table_name(R"((?i)\.[ct]sv(?:\.gz)?$)");
  const std::vector<std::string_view> cells = cell.find_all(first);
  const TranscriptColumns header(std::vector<std::string>(cells.begin(), cells.end()));
  if ((header.id && header.text) || !table_name.find_all(file.name).empty()) {
    return transcripts_in_table(file);
  }
  return transcripts_in_text(std::move(lines), utterances);
}

/// Which utterance the file's transcript number `index` is of. Only the order tells segments apart that share
/// a name.
std::size_t utterance_of(const GivenTranscript& given, std::size_t index, const UtteranceIndex& utterances,
                         const std::string& name) {
  const std::size_t in_order = index < utterances.recorded.size() ? utterances.recorded[index] : SIZE_MAX;
  if (!given.id) return in_order;
  const std::span<const std::size_t> found = utterances.find(*given.id);
  if (found.size() == 1) return found[0];
  if (std::ranges::binary_search(found, in_order)) return in_order;
  throw InputError(cat(name, ':', given.line, ": the id ", quote(*given.id),
                       found.empty()
                           ? cat(" is not in the input, whose first is ", quote(utterances.all[0].id), '.')
                           : cat(" stands for ", found.size(),
                                 " utterances. Give them ids of their own, or keep the input's order.")));
}

/// One for each utterance. Only one without a recording may lack its transcript.
std::vector<std::optional<std::string>> match_transcripts(const InputFile& file,
                                                          const UtteranceIndex& utterances) {
  std::vector<GivenTranscript> given = read_transcripts(file, utterances);
  const bool has_ids =
      std::ranges::all_of(given, [](const GivenTranscript& one) { return one.id.has_value(); });
  if (!has_ids && given.size() != utterances.recorded.size()) {
    throw InputError(cat(file.name, " has ", count_of(std::ssize(given), "transcript"), " for ",
                         count_of(std::ssize(utterances.recorded), "recording"),
                         ". Without ids, it needs one for each, in the input's order."));
  }
  const Account account(file.name, "transcripts");
  std::vector<std::optional<std::string>> matched(utterances.all.size());
  for (std::size_t index = 0; index < given.size(); ++index) {
    const std::size_t own = utterance_of(given[index], index, utterances, file.name);
    if (matched[own]) {
      throw InputError(cat(file.name, ':', given[index].line, ": ", quote(utterances.all[own].id),
                           " has a transcript already."));
    }
    matched[own] = std::move(given[index].text);
    utterances.all[own].text ? account.use() : account.leave_out("without a reference");
  }

  std::vector<std::string> missing;
  Tally unrecorded;
  for (std::size_t own = 0; own < matched.size(); ++own) {
    const Utterance& utterance = utterances.all[own];
    if (matched[own] || !utterance.text) continue;
    if (utterance.clip.file.empty()) {
      unrecorded.add([&] { return quote(utterance.id); });
    } else {
      missing.push_back(quote(utterance.id));
    }
  }
  if (!missing.empty()) {
    throw InputError(cat(file.name, " has no transcript of ", join(missing, ", ", 3),
                         ". Give one for each recording; it may be empty."));
  }
  unrecorded.report(file.name, "every word counts as an error, without a recording", "utterance");
  inform("The transcripts of ", file.name, " are matched by ", has_ids ? "id." : "their order.");
  return matched;
}

bool wants_english_wer(const Settings& settings) {
  const auto model = read_settings<ModelSettings>(settings);
  if (!model.is_whisper()) return false;
  return settings.has("trainer.metrics")
             ? std::ranges::count(settings.list("trainer.metrics"), "english_wer") > 0
             : model.language == "en";
}

}  // namespace

GivenPredictions open_transcripts(const Settings& settings, const Inputs& inputs, const InputFile& file,
                                  const std::function<Assets()>& assets) {
  const UtteranceIndex utterances(inputs);
  const std::vector<std::optional<std::string>> transcripts = match_transcripts(file, utterances);
  NamedTexts texts;
  for (std::size_t own = 0; own < transcripts.size(); ++own) {
    if (const std::optional<std::string>& reference = utterances.all[own].text) {
      texts["reference"].push_back(*reference);
      texts["hypothesis"].push_back(transcripts[own].value_or(""));
    }
  }

  GivenPredictions given{
      .metrics = {"wer", "insertions", "deletions", "substitutions", "cer", "sentence_accuracy"}};
  if (const Assets stored = wants_english_wer(settings) ? assets() : Assets();
      stored.contains(WhisperConventions::asset_name)) {
    const auto spellings =
        WhisperConventions::from_asset(stored.at(WhisperConventions::asset_name)).spellings;
    for (const std::string name : {"reference", "hypothesis"}) {
      for (const std::string& text : texts[name]) {
        texts["english_" + name].push_back(normalise_english(text, spellings));
      }
    }
    given.metrics.emplace_back("english_wer");
  }
  for (const auto& [name, lines] : texts) given.outputs.push_back(name);
  given.read = [texts = std::move(texts)](const std::function<void(const Observations&)>& observe) {
    Observations all;
    all.add(texts);
    observe(all);
    return texts.at("reference").size();
  };
  return given;
}

}  // namespace zoo::asr
