#include "plugins/nmt/predictor.h"

#include <nlohmann/json.hpp>

#include <iomanip>

#include "plugins/nmt/routes.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"

namespace zoo::nmt {
namespace {

/// A line is translated in one go, while a server's other clients wait.
constexpr std::size_t max_uploaded_line = 32U << 10U;

struct SourceLine {
  std::string place;
  SegmentedLine text;
};

struct TranslatedLine {
  std::string place;
  Translation translation;
  bool is_cut_inside_sentence;
  bool has_unknown_token;
};

class SourceReader : public ItemReader {
 public:
  SourceReader(const InputFile& file, const Translator& translator)
      : _name(file.name), _lines(file), _translator(translator), _is_upload(file.is_upload) {}

  bool is_ready() override { return _lines.is_ready(); }
  bool skip() override { return _lines.next().has_value(); }

  std::optional<Item> next() override {
    const auto line = _lines.next();
    if (!line) return std::nullopt;
    if (_is_upload && line->size() > max_uploaded_line) {
      throw InputError(cat(_name, ':', _lines.line_number(), " is over 32 KB. Send it as several lines."));
    }
    SourceLine source{cat(_name, ':', _lines.line_number()), _translator.segment(*line)};
    const std::size_t tokens = source.text.token_count();
    return Item{std::move(source), static_cast<double>(tokens + 1), (2 * line->size()) + (32 * tokens)};
  }

 private:
  std::string _name;
  LineReader _lines;
  const Translator& _translator;
  bool _is_upload;
};

class TranslationWriter : public ResultWriter {
 public:
  TranslationWriter(std::ostream& out, bool as_json, bool with_scores)
      : _out(out), _as_json(as_json), _with_scores(with_scores) {}

  void write(const std::any& result) override {
    const auto& line = std::any_cast<const TranslatedLine&>(result);
    if (line.is_cut_inside_sentence) _split.add([&] { return line.place; });
    if (line.has_unknown_token) _unknown.add([&] { return line.place; });
    if (line.translation.reached_length_limit) _stopped.add([&] { return line.place; });
    _out << (_as_json ? json_of(line.translation) : text_of(line.translation)) << '\n';
  }

  void finish() override {
    _unknown.report("the vocabulary", "a word was read as unknown", "line");
    _split.report("decode.max_input", "a longer sentence was translated in parts", "line");
    _stopped.report("decode.max_ratio and decode.max_length",
                    "the translation was stopped at the limit; if it loops, try decode.no_repeat_ngram",
                    "line");
  }

 private:
  static std::string json_of(const Translation& translation) {
    using Json = nlohmann::ordered_json;
    const auto object = [](const Translation::Candidate& candidate) {
      return Json{{"text", candidate.text}, {"score", candidate.score}};
    };
    Json json = object(translation.candidates[0]);
    json["tokens"] = translation.candidates[0].tokens;
    for (const Translation::Candidate& candidate : translation.candidates) {
      json["n_best"].push_back(object(candidate));
    }
    return json.dump();
  }

  std::string text_of(const Translation& translation) const {
    std::vector<std::string> fields;
    fields.reserve(translation.candidates.size());
    for (const auto& [text, score, tokens] : translation.candidates) {
      fields.push_back(_with_scores ? cat(std::fixed, std::setprecision(6), score, " ||| ", text) : text);
    }
    return join(fields, "\t");
  }

  std::ostream& _out;
  bool _as_json;
  bool _with_scores;
  Tally _unknown;
  Tally _split;
  Tally _stopped;
};

class TranslationPredictor : public Predictor {
 public:
  TranslationPredictor(const transformer::EncoderDecoder& network, const Translator& translator,
                       bool writes_scores)
      : _packed(network), _translator(translator), _writes_scores(writes_scores) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<SourceReader>(corpus.at("source"), _translator);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<const SegmentedLine*> lines;
    for (const Item& item : items) lines.push_back(&source_of(item).text);
    std::vector<Translation> translations = _translator.translate(lines);
    std::vector<std::any> results;
    results.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      results.emplace_back(TranslatedLine{locate(items[i]), std::move(translations[i]),
                                          lines[i]->is_cut_inside_sentence, lines[i]->has_unknown_token});
    }
    return results;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<TranslationWriter>(destination.stream, destination.extension == ".jsonl",
                                               _writes_scores);
  }

  std::vector<Route> routes() const override { return wizard_routes(); }

  std::string locate(const Item& item) const override { return source_of(item).place; }

 private:
  static const SourceLine& source_of(const Item& item) {
    return std::any_cast<const SourceLine&>(item.value);
  }

  transformer::PackedWeights _packed;
  const Translator& _translator;
  bool _writes_scores;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const transformer::EncoderDecoder& network,
                                          const Translator& translator, bool writes_scores) {
  return std::make_unique<TranslationPredictor>(network, translator, writes_scores);
}

}  // namespace zoo::nmt
