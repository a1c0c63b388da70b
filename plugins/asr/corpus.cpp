#include "plugins/asr/corpus.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "zoo/error.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::asr {
namespace {

namespace fs = std::filesystem;

using Table = std::map<std::string, std::string>;

bool is_audio(const fs::path& file) {
  static const std::set<std::string> endings{".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus",
                                             ".aif", ".aiff", ".sph", ".au",  ".caf", ".m4a"};
  return endings.contains(fold(file.extension().native()));
}

void append(std::vector<Utterance>& utterances, Utterance utterance) {
  if (utterances.size() == utterances.capacity() && utterances.size() > 4096) {
    require_memory(4 * utterances.size() * sizeof(Utterance));
  }
  utterances.push_back(std::move(utterance));
}

/// Lines of an id and the rest.
void read_table(const fs::path& file, Table& table) {
  LineReader lines({file, file});
  while (const auto line = lines.next()) {
    const std::string_view text = trim(*line);
    const std::size_t end = std::min({text.find_first_of(" \t"), text.find("\u00A0"), text.size()});
    if (text.empty() || table.emplace(text.substr(0, end), trim(text.substr(end))).second) continue;
    throw InputError(cat(file.native(), ':', lines.line_number(), ": the id ", quote(text.substr(0, end)),
                         " is given twice."));
  }
}

Table optional_table(const fs::path& file) {
  Table table;
  if (fs::exists(file)) read_table(file, table);
  return table;
}

void report_orphans(const Table& texts, const std::string& name) {
  Tally orphans;
  for (const auto& entry : texts) orphans.add([&] { return quote(entry.first); });
  orphans.report(name, "left out, without a recording", "transcript");
}

/// Tools write paths from where they ran, which is the listing's folder or the working one.
fs::path find_recording(const fs::path& folder, const fs::path& written) {
  std::error_code ignored;
  return fs::exists(folder / written, ignored) || !fs::exists(written, ignored) ? folder / written : written;
}

std::vector<Utterance> list_folder(const InputFile& folder) {
  std::vector<Utterance> utterances;
  std::map<fs::path, Table> texts;  // By folder, since two folders may use the same ids.
  const auto options =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (const fs::path& file : fs::recursive_directory_iterator(folder.path, options)) {
    if (file.filename().native().starts_with('.')) continue;
    if (file.filename().native().ends_with(".trans.txt")) read_table(file, texts[file.parent_path()]);
    if (is_audio(file)) append(utterances, {file.stem(), {file}});
  }
  std::ranges::sort(utterances, {},
                    [](const Utterance& utterance) -> const fs::path& { return utterance.clip.file; });
  for (Utterance& utterance : utterances) {
    if (auto entry = texts[utterance.clip.file.parent_path()].extract(utterance.id)) {
      utterance.text = std::move(entry.mapped());
      utterance.speaker = split(utterance.id, '-')[0];
    }
  }
  Table left_over;
  for (auto& entry : texts) left_over.merge(entry.second);
  report_orphans(left_over, folder.name);
  return utterances;
}

std::vector<Utterance> list_kaldi(const fs::path& folder) {
  const Table recordings = optional_table(folder / "wav.scp");
  Table segments = optional_table(folder / "segments");
  Table speakers = optional_table(folder / "utt2spk");
  for (const auto& [id, source] : recordings) {
    if (source.ends_with('|')) {
      throw InputError(cat((folder / "wav.scp").native(), ": ", quote(id),
                           " is a command, and a data file never runs one. Name the recording itself; any "
                           "common format and rate will do."));
    }
    if (!fs::exists(folder / "segments")) segments[id] = id + " 0 -1";
  }
  std::vector<Utterance> utterances;
  for (const auto& [id, fields] : segments) {
    std::string recording;
    double begin = 0;
    double end = 0;
    if (!(std::istringstream(fields) >> recording >> begin >> end) || !recordings.contains(recording) ||
        begin < 0 || (end < begin && end != -1)) {
      throw InputError(cat((folder / "segments").native(), ": ", quote(id),
                           ": expected a recording of wav.scp, a start and an end; found ", quote(fields),
                           '.'));
    }
    append(utterances, {id,
                        {find_recording(folder, recordings.at(recording)), begin,
                         end == -1 ? std::nullopt : std::optional(end - begin)},
                        {},
                        speakers[id]});
  }
  Table texts = optional_table(folder / "text");
  for (Utterance& utterance : utterances) {
    if (auto entry = texts.extract(utterance.id)) utterance.text = std::move(entry.mapped());
  }
  report_orphans(texts, folder);
  return utterances;
}

Utterance parse_manifest_line(std::string_view line, const fs::path& folder) {
  const auto json = nlohmann::json::parse(line);
  const fs::path file = json.at("audio_filepath").get<std::string>();
  const auto has = [&](const char* key) { return json.contains(key) && !json[key].is_null(); };
  const auto text_of = [&](const char* key) {
    return json[key].is_string() ? json[key].get<std::string>() : json[key].dump();
  };
  Utterance utterance{has("id") ? text_of("id") : file.stem().native(), {find_recording(folder, file)}};
  // Without an offset, a duration only describes the file.
  if (has("offset")) utterance.clip.offset = json["offset"].get<double>();
  if (has("offset") && has("duration") && json["duration"].get<double>() > 0) {
    utterance.clip.duration = json["duration"].get<double>();
  }
  if (has("text")) utterance.text = text_of("text");
  for (const char* key : {"speaker", "speaker_id"}) {
    if (has(key)) utterance.speaker = text_of(key);
  }
  return utterance;
}

std::vector<Utterance> list_manifest(const InputFile& file) {
  std::vector<Utterance> utterances;
  LineReader lines(file);
  while (const auto line = lines.next()) {
    try {
      if (!trim(*line).empty()) append(utterances, parse_manifest_line(*line, file.path.parent_path()));
    } catch (const nlohmann::json::exception&) {
      throw InputError(cat(file.name, ':', lines.line_number(),
                           ": expected a JSON object with \"audio_filepath\" on each line; found ",
                           quote(*line), '.'));
    }
  }
  return utterances;
}

/// Common Voice's quotes are unbalanced, so only tabs divide a line. A program that saves it again may quote
/// every field, the header's too.
std::vector<std::string> fields_of(std::string_view line, bool is_quoted) {
  std::vector<std::string> fields = split(line, '\t');
  for (std::string& field : fields) {
    if (!is_quoted || field.size() < 2 || !field.starts_with('"') || !field.ends_with('"')) continue;
    field = field.substr(1, field.size() - 2);
    for (std::size_t at = 0; (at = field.find(R"("")", at)) != std::string::npos; ++at) field.erase(at, 1);
  }
  return fields;
}

std::vector<Utterance> list_common_voice(const InputFile& file) {
  LineReader lines(file);
  std::vector<std::string> header;
  bool is_quoted = false;
  std::vector<Utterance> utterances;
  const fs::path folder = file.path.parent_path();
  while (const auto line = lines.next()) {
    if (trim(*line).empty()) continue;
    if (header.empty()) is_quoted = line->starts_with('"');
    const std::vector<std::string> fields = fields_of(*line, is_quoted);
    if (header.empty()) {
      std::ranges::transform(fields, std::back_inserter(header),
                             [](const std::string& name) { return fold(trim(name)); });
      if (std::ranges::count(header, "path") > 0) continue;
      throw InputError(cat(file.name, ':', lines.line_number(),
                           ": expected a NeMo manifest's JSON object, or Common Voice's tab-separated header "
                           "with path and sentence; found ",
                           quote(*line), '.'));
    }
    const auto field = [&](const char* name) {
      const std::size_t column = std::ranges::find(header, name) - header.begin();
      return column < std::min(header.size(), fields.size()) ? std::optional(fields[column]) : std::nullopt;
    };
    const std::optional<std::string> path = field("path");
    if (!path) {
      throw InputError(cat(file.name, ':', lines.line_number(),
                           ": expected the tab-separated columns path and sentence."));
    }
    const fs::path clip =
        fs::is_directory(folder / "clips") ? folder / "clips" / *path : find_recording(folder, *path);
    append(utterances, {clip.stem(), {clip}, field("sentence"), field("client_id").value_or("")});
  }
  return utterances;
}

std::vector<Utterance> list_corpus(const InputFile& input) {
  if (input.path.filename() == "wav.scp") return list_kaldi(input.path.parent_path());
  if (fs::is_directory(input.path)) {
    if (fs::exists(input.path / "wav.scp")) return list_kaldi(input.path);
    if (fs::exists(input.path / "train.tsv")) {
      throw InputError(cat(input.name, " holds Common Voice's splits. Name one, such as ",
                           (input.path / "train.tsv").native(), '.'));
    }
    return list_folder(input);
  }
  LineReader lines(input);
  auto first = lines.next();
  while (first && trim(*first).empty()) first = lines.next();
  return first && trim(*first).starts_with('{') ? list_manifest(input) : list_common_voice(input);
}

bool is_listing(const fs::path& file) {
  static const std::set<std::string> endings{".json", ".jsonl", ".ndjson", ".manifest",
                                             ".tsv",  ".txt",   ".csv",    ".scp"};
  if (fs::is_directory(file) ||
      endings.contains(fold((file.extension() == ".gz" ? file.stem() : file).extension().native()))) {
    return true;
  }
  if (!fs::is_regular_file(file)) return false;  // A look into a pipe would take from it.
  std::string start(256, ' ');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with('{') || start.find("path\t") != std::string::npos;
}

}  // namespace

Listing list_utterances(const InputFile& input) {
  if (input.is_upload) return {{{input.name, {input.path}}}, /*is_single_file=*/true};
  if (!is_listing(input.path)) return {{{input.path.stem(), {input.path}}}, /*is_single_file=*/true};
  Listing listing{list_corpus(input)};
  if (listing.utterances.empty()) throw InputError(input.name + " holds no recording.");
  return listing;
}

}  // namespace zoo::asr
