#include "plugins/nmt/predictor.h"

#include <algorithm>
#include <iomanip>

#include "plugins/nmt/routes.h"
#include "zoo/account.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/parallel.h"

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

records::Row row_of(const Translation& translation) {
  records::Row n_best;
  for (const Translation::Candidate& candidate : translation.candidates) {
    n_best.emplace_back(records::Row{candidate.text, candidate.score});
  }
  records::Row flags;
  for (const Flag flag : translation.flags) {
    flags.emplace_back(flag_specs[static_cast<std::size_t>(flag)].name);
  }
  const auto& [text, score, tokens] = translation.candidates[0];
  return {text, score, tokens, n_best, flags};
}

std::string text_of(const Translation& translation, bool with_scores) {
  std::vector<std::string> fields;
  fields.reserve(translation.candidates.size());
  for (const auto& [text, score, tokens] : translation.candidates) {
    fields.push_back(with_scores ? cat(std::fixed, std::setprecision(6), score, " ||| ", text) : text);
  }
  return join(fields, "\t");
}

/// Joins the segments of each line, and passes that on.
class LineJoiner : public ResultWriter {
 public:
  explicit LineJoiner(std::function<void(const Translation&)> pass_on) : _pass_on(std::move(pass_on)) {}

  void write(const std::any& result) override {
    const auto& segment = std::any_cast<const TranslatedSegment&>(result);
    _line.append(segment.translation, segment.position.is_attached);
    if (!segment.position.ends_line) return;
    for (const Flag flag : _line.flags) {
      _flagged[static_cast<std::size_t>(flag)].add([&] { return segment.position.line; });
    }
    _pass_on(_line);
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
  std::function<void(const Translation&)> _pass_on;
  Translation _line;
  std::int64_t _lines = 0;
  std::array<Tally, flag_specs.size()> _flagged;
};

class TranslationPredictor : public Predictor {
 public:
  TranslationPredictor(Translator translator, bool writes_scores)
      : _translator(std::move(translator)), _writes_scores(writes_scores) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<SourceReader>(corpus.at("source"), _translator.segmenter());
  }

  /// Several batches for each thread, so that segments which wait can take the place of those that finish.
  std::size_t plan_batches(std::size_t batch_size) override {
    _translator.set_batch_size(static_cast<std::int64_t>(batch_size));
    return 8 * std::max<std::size_t>(batch_size, 8) * thread_count();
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

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return std::make_unique<LineJoiner>([&sink](const Translation& line) { sink.add(row_of(line)); });
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<LineJoiner>([this, &out = destination.stream](const Translation& line) {
      out << text_of(line, _writes_scores) << '\n';
    });
  }

  std::vector<Route> routes() const override { return wizard_routes(); }

  std::string locate(const Item& item) const override { return source_of(item).position.line; }

 private:
  static const SourceSegment& source_of(const Item& item) {
    return std::any_cast<const SourceSegment&>(item.value);
  }

  Translator _translator;
  bool _writes_scores;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(Translator translator, bool writes_scores) {
  return std::make_unique<TranslationPredictor>(std::move(translator), writes_scores);
}

}  // namespace zoo::nmt
