#include "plugins/nmt/predictor.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "plugins/nmt/documents/formats.h"
#include "plugins/nmt/documents/reader.h"
#include "plugins/nmt/documents/settings.h"
#include "plugins/nmt/model_languages.h"
#include "plugins/nmt/routes.h"
#include "plugins/nmt/writers.h"
#include "zoo/file_name.h"
#include "zoo/parallel.h"
#include "zoo/sources.h"
#include "zoo/sources_format.h"

namespace zoo::nmt {
namespace {

namespace fs = std::filesystem;

/// None in a server.
std::vector<std::string> source_paths(const Settings& settings) {
  return settings.declares("input.source") ? settings.list("input.source") : std::vector<std::string>();
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::optional<std::string> format_for(const Destination& destination) {
  return document_format_of("output" + destination.extension);
}

/// What lines and documents have in common. `Base` is a kind of Predictor.
template <typename Base>
class PiecePredictor : public Base {
 public:
  PiecePredictor(Translator translator, const Settings& settings)
      : _translator(std::move(translator)),
        _settings(settings),
        _locales(locales_of(prompting(), settings)),
        _memory(read_settings<DocumentSettings>(settings).memories, _locales) {}

  /// Several batches for each thread, so that segments which wait can take the place of those that finish.
  std::size_t plan_batches(std::size_t batch_size) override {
    _translator.set_batch_size(static_cast<std::int64_t>(batch_size));
    return 8 * std::max<std::size_t>(batch_size, 8) * thread_count();
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<const Segment*> segments;
    for (const Item& item : items) {
      if (const Segment* segment = segment_of(item)) segments.push_back(segment);
    }
    std::vector<Translation> translations = _translator.translate(segments);
    std::vector<std::any> results;
    results.reserve(items.size());
    for (auto translation = translations.begin(); const Item& item : items) {
      results.push_back(item.value);
      if (segment_of(item) != nullptr) {
        std::any_cast<Piece&>(results.back()).content = std::move(*translation++);
      }
    }
    return results;
  }

  void complete(Schemas& schemas) const override {
    if (_translator.judge().estimates()) schemas.results.push_back({"quality", records::Type::Real});
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return make_row_writer(sink, _translator.judge().estimates());
  }

  /// Only `zoo eval` asks.
  std::unique_ptr<Scorer> scorer(const Inputs& /*inputs*/) override {
    Problems problems;
    refuse_document_settings(_settings, problems);
    problems.raise();
    return nullptr;
  }

  std::vector<Route> routes() const override { return translation_routes(prompting(), _settings); }

  std::string locate(const Item& item) const override {
    const auto* piece = std::any_cast<Piece>(&item.value);
    return piece != nullptr ? piece->line->place : std::any_cast<const DocumentStart&>(item.value).name;
  }

 protected:
  const Settings& settings() const { return _settings; }
  const std::string& target_locale() const { return _locales.target; }
  LineCutter cutter_for(const InputFile& file) const {
    return {_translator.segmenter(), _memory, file.is_upload};
  }

  std::unique_ptr<ResultWriter> memory_writer(const Destination& destination) const {
    require_one_translation();
    if (_locales.source.empty() || _locales.target.empty()) {
      throw InputError(cat("-o ", destination.name, ": a memory must name its languages. Give them, as in ",
                           "--decode.source_locale en --decode.target_locale de."));
    }
    return make_memory_writer(destination.stream, _locales);
  }

  void require_one_translation() const {
    for (const char* key : {"decode.n_best", "decode.scores"}) {
      const auto& [setting, values, origin] = _settings.entry(key);
      if (!origin.is_users() || values.at(0) == setting.default_value) continue;
      throw InputError(_settings.locate(key) + ": has no effect on a document. Remove it, or write .jsonl.");
    }
  }

 private:
  const Prefixer::Model& prompting() const { return _translator.segmenter().prefixer().model(); }

  static const Segment* segment_of(const Item& item) {
    const auto* piece = std::any_cast<Piece>(&item.value);
    return piece == nullptr ? nullptr : std::get_if<Segment>(&piece->content);
  }

  Translator _translator;
  Settings _settings;
  LanguagePair _locales;
  TranslationMemory _memory;
};

class LinePredictor : public PiecePredictor<Predictor> {
 public:
  using PiecePredictor::PiecePredictor;

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return read_source_lines(corpus.at("source"), cutter_for(corpus.at("source")));
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    if (destination.extension == ".json") return nullptr;
    if (destination.extension == ".tmx") return memory_writer(destination);
    if (const auto format = format_for(destination); format && settings().text("decode.document") == "auto") {
      throw InputError(cat("-o ", destination.name,
                           ": the source is read as lines. If it is a document, give ", "--decode.document ",
                           *format, "; if not, choose another ending."));
    }
    return make_line_writer(destination.stream, settings().boolean("decode.scores"));
  }
};

class DocumentPredictor : public PiecePredictor<SourcePredictor> {
 public:
  using PiecePredictor::PiecePredictor;

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    const InputFile& input = corpus.at("source");
    return read_documents(list_documents(input, given_format()), cutter_for(input), target_locale(),
                          is_folder(input.path));
  }

  Sources open_sources(const Corpus& corpus) override {
    const InputFile& input = corpus.at("source");
    const std::vector<DocumentFile> files = list_documents(input, given_format());
    Sources sources{
        "document", {}, read_documents(files, cutter_for(input), target_locale(), /*goes_on=*/true)};
    sources.list.reserve(files.size());
    for (const auto& [file, format] : files) {
      const fs::path& path = file.path;
      sources.list.push_back({path, name_without_gz(path), ""});
    }
    return sources;
  }

  Outcome outcome_of(const std::any& result) const override {
    const auto* start = std::any_cast<DocumentStart>(&result);
    return start != nullptr && !start->document ? Outcome::Unreadable : Outcome::Whole;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    const bool is_one_of_many = is_cut_by_source(destination);
    if (!is_one_of_many) {
      if (destination.extension == ".tmx") return memory_writer(destination);
      if (destination.extension == ".tsv") return nullptr;
      require_same_format(destination);
    } else if (destination.extension != sources_format) {
      throw InputError(
          cat("-o ", destination.name, ": each document keeps its format. Name only the folder."));
    }
    require_one_translation();
    return make_document_writer(destination.stream, target_locale(), is_one_of_many);
  }

 private:
  std::optional<std::string> given_format() const {
    const std::string& format = settings().text("decode.document");
    return format == "auto" ? std::nullopt : std::optional(format);
  }

  void require_same_format(const Destination& destination) const {
    const std::vector<std::string> paths = source_paths(settings());
    if (paths.empty()) return;
    if (paths.size() > 1 || is_folder(paths[0])) {
      throw InputError(
          "several documents cannot share a file. Name a folder for them, as in -o translated/.");
    }
    const std::optional<std::string> read = given_format() ? given_format() : document_format_of(paths[0]);
    if (const std::optional<std::string> written = format_for(destination); written && written != read) {
      throw InputError(cat("-o ", destination.name, ": a document keeps its format, which is ",
                           read.value_or(""), ". Choose that ending."));
    }
  }
};

bool reads_documents(const Settings& settings) {
  if (const std::string& format = settings.text("decode.document"); format != "auto") {
    return format != "lines";
  }
  return std::ranges::any_of(source_paths(settings), [](const std::string& path) {
    return document_format_of(path) || is_folder(path);
  });
}

}  // namespace

std::unique_ptr<Predictor> make_predictor(Translator translator, const Settings& settings) {
  if (!reads_documents(settings)) return std::make_unique<LinePredictor>(std::move(translator), settings);
  if (settings.has("decode.target_prefix")) {
    throw InputError(settings.locate("decode.target_prefix") + ": is for lines, and this is a document.");
  }
  return std::make_unique<DocumentPredictor>(std::move(translator), settings);
}

}  // namespace zoo::nmt
