#include "plugins/nmt/predictor.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iomanip>

#include "plugins/nmt/routes.h"
#include "zoo/account.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"

namespace zoo::nmt {
namespace {

/// A line is searched for placeholders and sentences in one go, while a server's other clients wait.
constexpr std::size_t max_uploaded_line = 32U << 10U;

/// Where a segment stands in the input.
struct Position {
  std::string line;
  bool is_attached;
  bool ends_line;
};

struct SourceSegment {
  Position position;
  Segment segment;
};

struct TranslatedSegment {
  Position position;
  Translation translation;
};

/// An item is one segment, so that a line which holds a whole book is batched as any other text.
class SourceReader : public ItemReader {
 public:
  SourceReader(const InputFile& file, const Segmenter& segmenter)
      : _name(file.name),
        _lines(file),
        _account(file.name, "lines"),
        _segmenter(segmenter),
        _is_upload(file.is_upload) {}

  bool is_ready() override { return !_segments.empty() || !_sentences.empty() || _lines.is_ready(); }
  bool skip() override { return _lines.next().has_value(); }

  std::optional<Item> next() override {
    if (_segments.empty() && _sentences.empty()) {
      const auto line = _lines.next();
      if (!line) return std::nullopt;
      _account.use();
      _place = cat(_name, ':', _lines.line_number());
      if (_is_upload && line->size() > max_uploaded_line) {
        throw InputError(_place + " is over 32 KB. Send it as several lines.");
      }
      _sentences = _segmenter.sentences(*line);
      std::ranges::reverse(_sentences);
    }
    if (_segments.empty()) {
      _segments = _segmenter.encode(take_last(_sentences));
      std::ranges::reverse(_segments);
    }
    Segment segment = take_last(_segments);
    const Position position{_place, segment.is_attached, _segments.empty() && _sentences.empty()};
    const std::size_t tokens = segment.tokens.size();
    return Item{SourceSegment{position, std::move(segment)}, static_cast<double>(tokens + 1),
                256 + (64 * tokens), !position.ends_line};
  }

 private:
  static Segment take_last(std::vector<Segment>& segments) {
    Segment last = std::move(segments.back());
    segments.pop_back();
    return last;
  }

  std::string _name;
  LineReader _lines;
  Account _account;
  const Segmenter& _segmenter;
  bool _is_upload;
  std::string _place;
  std::vector<Segment> _sentences;  // What is left of the line, from its end.
  std::vector<Segment> _segments;   // The same of a sentence.
};

class TranslationWriter : public ResultWriter {
 public:
  TranslationWriter(std::ostream& out, bool as_json, bool with_scores)
      : _out(out), _as_json(as_json), _with_scores(with_scores) {}

  void write(const std::any& result) override {
    const auto& segment = std::any_cast<const TranslatedSegment&>(result);
    _line.append(segment.translation, segment.position.is_attached);
    if (!segment.position.ends_line) return;
    for (const Flag flag : _line.flags) {
      _flagged[static_cast<std::size_t>(flag)].add([&] { return segment.position.line; });
    }
    _out << (_as_json ? json_of(_line) : text_of(_line)) << '\n';
    _line = {};
    ++_lines;
  }

  void finish() override {
    for (std::size_t flag = 0; flag < flag_specs.size(); ++flag) {
      _flagged[flag].report(flag_specs[flag].where, flag_specs[flag].what, "line");
    }
  }

  std::string describe(std::int64_t /*items*/) const override { return ResultWriter::describe(_lines); }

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
    json["flags"] = Json::array();
    for (const Flag flag : translation.flags) {
      json["flags"].push_back(flag_specs[static_cast<std::size_t>(flag)].name);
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
  Translation _line;
  std::int64_t _lines = 0;
  std::array<Tally, flag_specs.size()> _flagged;
};

class TranslationPredictor : public Predictor {
 public:
  TranslationPredictor(const transformer::EncoderDecoder& network, const Translator& translator,
                       bool writes_scores)
      : _packed(network), _translator(translator), _writes_scores(writes_scores) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<SourceReader>(corpus.at("source"), _translator.segmenter());
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<const Segment*> segments;
    for (const Item& item : items) segments.push_back(&source_of(item).segment);
    std::vector<Translation> translations = _translator.translate(segments);
    std::vector<std::any> results;
    results.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      results.emplace_back(TranslatedSegment{source_of(items[i]).position, std::move(translations[i])});
    }
    return results;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<TranslationWriter>(destination.stream, destination.extension == ".jsonl",
                                               _writes_scores);
  }

  std::vector<Route> routes() const override { return wizard_routes(); }

  std::string locate(const Item& item) const override { return source_of(item).position.line; }

 private:
  static const SourceSegment& source_of(const Item& item) {
    return std::any_cast<const SourceSegment&>(item.value);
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
