#include "plugins/qe/predictor.h"

#include <ATen/ATen.h>

#include <cmath>
#include <utility>

#include "zoo/aligned_lines.h"
#include "zoo/device.h"
#include "zoo/log.h"

namespace zoo::qe {
namespace {

struct Pair {
  std::string place;
  Segment segment;
  WrittenWords source;
  WrittenWords translation;
  std::vector<Window> windows;
};

/// An item is one window, so that a long line is batched as any other text.
struct Part {
  std::shared_ptr<const Pair> pair;
  std::size_t index;

  const Window& window() const { return pair->windows[index]; }
  bool is_last() const { return index + 1 == pair->windows.size(); }
};

struct Verdict {
  Part part;
  double hter = 0;
  double score = 0;
  std::vector<float> words;
  std::vector<float> gaps;
};

class PairReader : public ItemReader {
 public:
  PairReader(const Corpus& corpus, TextForm form)
      : _name(corpus.at("source").name), _lines(pair_files(corpus)), _accounts(corpus), _form(form) {}

  bool is_ready() override { return _next.pair != nullptr || _lines.is_ready(); }
  bool skip() override { return _lines.next(); }

  std::optional<Item> next() override {
    if (_next.pair == nullptr) {
      if (!_lines.next()) return std::nullopt;
      _accounts.use();
      const auto pair =
          std::make_shared<Pair>(Pair{cat(_name, ':', _lines.line_number()),
                                      Segment::of(_lines.line_number(), _lines[0], _lines[1], _form)});
      pair->source = pair->segment.source_line.words();
      pair->translation = pair->segment.translation_line.words();
      pair->windows = windows_of(pair->segment.source, pair->segment.translation);
      _next = {pair, 0};
    }
    const Part part = _next;
    _next = part.is_last() ? Part() : Part{part.pair, part.index + 1};
    const std::size_t words = std::max(part.window().source.size(), part.window().target.size()) + 2;
    return Item{part, static_cast<double>(words), 256 * words, !part.is_last()};
  }

 private:
  std::string _name;
  AlignedLines _lines;
  LineAccounts _accounts;
  TextForm _form;
  Part _next{};
};

class VerdictWriter : public ResultWriter {
 public:
  VerdictWriter(records::Sink& sink, const Lexicon& lexicon, std::array<float, 2> thresholds,
                PredictionSettings settings)
      : _sink(sink), _lexicon(lexicon), _thresholds(thresholds), _settings(std::move(settings)) {}

  void write(const std::any& result) override {
    const auto& verdict = std::any_cast<const Verdict&>(result);
    const Pair& pair = *verdict.part.pair;
    const double share = share_of(verdict.part.window(), pair.segment, pair.windows.size());
    _hter += share * verdict.hter;
    _score += share * verdict.score;
    _words.insert(_words.end(), verdict.words.begin(), verdict.words.end());
    // The gap between two windows belongs to the later.
    _gaps.insert(_gaps.end(), verdict.gaps.begin(), verdict.gaps.end() - (verdict.part.is_last() ? 0 : 1));
    if (!verdict.part.is_last()) return;
    if (const float certain = certain_hter(pair.segment); certain != Segment::unknown) {
      _hter = certain;
      if (_words.empty()) _gaps[0] = certain;
    }
    write_line(pair);
    _sum += std::exchange(_hter, 0);
    _score = 0;
    ++_lines;
    if (!_settings.form && _lexicon.form == TextForm::Tokenised) {
      _forms.add(pair.segment.translation_line.text);
    }
    _words.clear();
    _gaps.clear();
  }

  void finish() override {
    if (_forms.is_raw()) {
      warn("the model learnt from tokenised text, and this looks raw. --text.form raw cuts it into words.");
    }
    _long.report("long lines", "judged in parts, each against the same part of its source", "line");
    for (const auto& [kind, is_known] :
         {std::pair("word", _lexicon.has_word_tags), std::pair("gap", _lexicon.has_gap_tags)}) {
      if (!is_known) inform("The model was last trained without ", kind, " tags, so its own are null.");
    }
    if (_lines == 0 || !knows_hter()) return;
    inform("Mean HTER ", rounded(_sum / static_cast<double>(_lines)),
           ", from 0 for no edits to 1. It compares only within the languages and the domain of the training "
           "data.");
  }

  std::string describe(std::int64_t /*items*/) const override { return ResultWriter::describe(_lines); }

 private:
  bool knows_hter() const { return _lexicon.has_hter || _lexicon.has_word_tags; }

  records::Value if_known(double value) const {
    return knows_hter() ? records::Value(rounded(value)) : records::Value();
  }

  static records::Row tags(const std::vector<float>& probabilities, float threshold, bool is_known) {
    records::Row names(probabilities.size());
    for (std::size_t i = 0; is_known && i < names.size(); ++i) {
      names[i] = std::string_view(probabilities[i] > threshold ? "BAD" : "OK");
    }
    return names;
  }

  void write_line(const Pair& pair) {
    records::Row probabilities;
    for (const float probability : _words) probabilities.push_back(if_known(probability));
    records::Value parts;
    if (pair.windows.size() > 1) {
      parts = pair.windows.size();
      _long.add([&] { return pair.place; });
    }
    records::Row row{if_known(_hter),
                     tags(_words, _thresholds[0], _lexicon.has_word_tags),
                     tags(_gaps, _thresholds[1], _lexicon.has_gap_tags),
                     pair.translation,
                     probabilities,
                     parts};
    if (_settings.gives_spans) row.push_back(bad_spans(pair));
    if (_lexicon.has_scores) row.emplace_back(rounded(_score));
    _sink.add(row);
  }

  records::Value bad_spans(const Pair& pair) const {
    if (!_lexicon.has_word_tags) return {};
    std::vector<bool> is_bad(_words.size());
    for (std::size_t i = 0; i < is_bad.size(); ++i) is_bad[i] = _words[i] > _thresholds[0];
    return spans_of(pair.segment.translation_line.text, pair.translation, is_bad);
  }

  records::Sink& _sink;
  const Lexicon& _lexicon;
  std::array<float, 2> _thresholds;
  PredictionSettings _settings;
  double _hter = 0;  // These four are of the line so far.
  double _score = 0;
  std::vector<float> _words;
  std::vector<float> _gaps;
  Tally _long;
  FormCounter _forms;
  double _sum = 0;
  std::int64_t _lines = 0;
};

class QualityPredictor : public Predictor {
 public:
  QualityPredictor(const Lexicon& lexicon, Judge judge, const at::Tensor& thresholds,
                   PredictionSettings settings)
      : _lexicon(lexicon),
        _judge(std::move(judge)),
        _thresholds{thresholds[0].item<float>(), thresholds[1].item<float>()},
        _settings(std::move(settings)) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<PairReader>(corpus, _settings.form.value_or(_lexicon.form));
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    Batcher batcher(_lexicon, _lexicon.count_features());
    for (const Item& item : items) {
      const Part& part = part_of(item);
      batcher.add(part.window());
      batcher.add_written(part.window(), part.pair->source, part.pair->translation);
    }
    Batch batch = batcher.finish();
    for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
    const auto [words, gaps, sentences, scores] = _judge(batch);
    const at::Tensor all = at::cat({words, gaps, sentences, scores}).cpu();

    const float* word = all.const_data_ptr<float>();
    const float* sentence = word + (2 * words.size(0));
    std::vector<std::any> results;
    results.reserve(items.size());
    for (const Item& item : items) {
      const std::size_t count = part_of(item).window().target.size();
      const float* gap = word + words.size(0);
      results.emplace_back(Verdict{part_of(item),
                                   *sentence,
                                   sentence[items.size()],
                                   {word + 1, word + 1 + count},
                                   {gap, gap + count + 1}});
      word += count + 2;
      ++sentence;
    }
    return results;
  }

  void complete(Schemas& schemas) const override {
    for (records::Field& input : schemas.inputs) {
      input.is_optional = false;  // Only an expert does without one.
    }
    if (_settings.gives_spans) schemas.results.push_back(spans_field("spans"));
    if (_lexicon.has_scores) schemas.results.push_back({"score", records::Type::Real});
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return std::make_unique<VerdictWriter>(sink, _lexicon, _thresholds, _settings);
  }
  std::string locate(const Item& item) const override { return part_of(item).pair->place; }

 private:
  static const Part& part_of(const Item& item) { return std::any_cast<const Part&>(item.value); }

  const Lexicon& _lexicon;
  Judge _judge;
  std::array<float, 2> _thresholds;
  PredictionSettings _settings;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Lexicon& lexicon, Judge judge, const at::Tensor& thresholds,
                                          const PredictionSettings& settings) {
  return std::make_unique<QualityPredictor>(lexicon, std::move(judge), thresholds, settings);
}

std::vector<InputFile> pair_files(const Corpus& corpus) {
  if (corpus.contains("translation")) return {corpus.at("source"), corpus.at("translation")};
  throw InputError(
      "the input 'translation' is missing. Give the translations to judge with --translation PATH.");
}

double rounded(double value) {
  return std::round(value * 1e5) / 1e5;
}

}  // namespace zoo::qe
