#include "plugins/qe/scoring_predictor.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>
#include <utility>

#include "plugins/qe/flags.h"
#include "plugins/qe/predictor.h"
#include "zoo/aligned_lines.h"
#include "zoo/device.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo::qe {
namespace {

/// In a long line, a word's counterpart is sought only this many words from its own place.
constexpr std::int64_t counterpart_reach = 256;

struct RawPair {
  std::string place;
  Line source;
  Line translation;
  WrittenWords source_words;
  WrittenWords translation_words;
  SubwordPair subwords;
};

struct ScoredPair {
  std::shared_ptr<const RawPair> pair;
  double score = 0;
  std::int64_t parts = 1;
  std::vector<std::string> flags;
  std::string reason;  // Why the filter drops it, if it does.
  records::Row spans;
  records::Row source_spans;
};

/// The words that are like none of the other side's. Both are [words, width], of length 1.
std::vector<bool> find_unmatched(const WrittenWords& words, const at::Tensor& own, const at::Tensor& others,
                                 double threshold) {
  std::vector<bool> is_unmatched(words.size(), true);
  for (std::int64_t first = 0; first < own.size(0) && others.size(0) > 0; first += counterpart_reach) {
    const auto across = [&](std::int64_t word) { return word * others.size(0) / own.size(0); };
    const at::Tensor near = others.slice(0, std::max<std::int64_t>(across(first) - counterpart_reach, 0),
                                         across(first + counterpart_reach) + counterpart_reach);
    const at::Tensor best = at::mm(own.slice(0, first, first + counterpart_reach), near.t()).amax(1);
    for (std::int64_t i = 0; i < best.size(0); ++i) {
      is_unmatched[first + i] = best.const_data_ptr<float>()[i] < threshold;
    }
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    is_unmatched[i] = is_unmatched[i] && std::ranges::any_of(to_code_points(words[i]), is_word_character);
  }
  return is_unmatched;
}

class RawPairReader : public ItemReader {
 public:
  RawPairReader(const Corpus& corpus, const ScoringTask& task, TextForm form)
      : _name(corpus.at("source").name),
        _lines(pair_files(corpus)),
        _accounts(corpus),
        _task(task),
        _form(form) {}

  bool is_ready() override { return _lines.is_ready(); }
  bool skip() override { return _lines.next(); }

  std::optional<Item> next() override {
    if (!_lines.next()) return std::nullopt;
    _accounts.use();
    const auto pair = std::make_shared<RawPair>(RawPair{cat(_name, ':', _lines.line_number()),
                                                        {std::string(_lines[0]), _form},
                                                        {std::string(_lines[1]), _form}});
    pair->source_words = pair->source.words();
    pair->translation_words = pair->translation.words();
    pair->subwords = _task.cut(pair->source_words, pair->translation_words);
    const std::size_t tokens = pair->subwords.source.size() + pair->subwords.translation.size() + 4;
    return Item{std::shared_ptr<const RawPair>(pair), static_cast<double>(tokens), 128 * tokens};
  }

 private:
  std::string _name;
  AlignedLines _lines;
  LineAccounts _accounts;
  const ScoringTask& _task;
  TextForm _form;
};

/// Counts what becomes of the pairs, which `emit` writes.
class ScoreWriter : public ResultWriter {
 public:
  explicit ScoreWriter(std::function<void(const ScoredPair&)> emit) : _emit(std::move(emit)) {}

  void write(const std::any& result) override {
    const auto& scored = std::any_cast<const ScoredPair&>(result);
    if (scored.parts > 1) _long.add([&] { return scored.pair->place; });
    ++(scored.reason.empty() ? _kept : _dropped[scored.reason]);
    _emit(scored);
  }

  void finish() override {
    _long.report("long lines", "beyond the encoder's length, so read in parts", "line");
    std::vector<std::string> reasons;
    reasons.reserve(_dropped.size());
    for (const auto& [reason, count] : _dropped) reasons.push_back(cat(with_commas(count), ' ', reason));
    if (!reasons.empty()) {
      inform("The filter keeps ", count_of(_kept, "pair"), ", and drops ", join(reasons), '.');
    }
  }

 private:
  std::function<void(const ScoredPair&)> _emit;
  Tally _long;
  std::int64_t _kept = 0;
  std::map<std::string, std::int64_t> _dropped;
};

class ScoringPredictor : public Predictor {
 public:
  ScoringPredictor(const ScoringTask& task, PredictionSettings settings)
      : _task(task), _settings(std::move(settings)), _matches_words(task.layout().matches_words) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    return std::make_unique<RawPairReader>(corpus, _task, _settings.form.value_or(TextForm::Raw));
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<SubwordPair> subwords;
    subwords.reserve(items.size());
    for (const Item& item : items) subwords.push_back(pair_of(item)->subwords);
    Batch batch = _task.pack(subwords);
    for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
    const ScoringTask::Scores found = _task.score(batch);
    const at::Tensor scores = found.pairs.cpu().contiguous();
    const at::Tensor words = _matches_words ? found.words.cpu() : at::Tensor();

    std::vector<std::any> results;
    results.reserve(items.size());
    for (std::int64_t i = 0, row = 0; i < std::ssize(items); ++i) {
      ScoredPair scored{pair_of(items[i]), rounded(scores.const_data_ptr<float>()[i]),
                        batch.on_cpu.at("parts").const_data_ptr<std::int64_t>()[i]};
      filter(scored);
      if (_matches_words) row = match_words(scored, words, row);
      results.emplace_back(std::move(scored));
    }
    return results;
  }

  void complete(Schemas& schemas) const override {
    using records::Field;
    using records::Type;
    for (Field& input : schemas.inputs) input.is_optional = false;
    schemas.results = {{"score", Type::Real}, {"keep", Type::Boolean}, Field::list("flags", Type::Text)};
    if (_matches_words) {
      schemas.results.insert(schemas.results.end(), {spans_field("spans"), spans_field("source_spans")});
    }
    schemas.results.push_back(Field::optional("parts", Type::Integer));
  }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return std::make_unique<ScoreWriter>([&sink, has_spans = _matches_words](const ScoredPair& scored) {
      records::Row row{scored.score, scored.reason.empty(), scored.flags};
      if (has_spans) {
        row.emplace_back(scored.spans);
        row.emplace_back(scored.source_spans);
      }
      row.push_back(scored.parts > 1 ? records::Value(scored.parts) : records::Value());
      sink.add(row);
    });
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<ScoreWriter>([&out = destination.stream](const ScoredPair& scored) {
      const auto without_tabs = [](std::string text) {
        std::ranges::replace(text, '\t', ' ');
        return text;
      };
      if (!scored.reason.empty()) return;
      out << without_tabs(scored.pair->source.text) << '\t' << without_tabs(scored.pair->translation.text)
          << '\n';
    });
  }

  std::string locate(const Item& item) const override { return pair_of(item)->place; }

 private:
  static const std::shared_ptr<const RawPair>& pair_of(const Item& item) {
    return std::any_cast<const std::shared_ptr<const RawPair>&>(item.value);
  }

  void filter(ScoredPair& scored) const {
    const RawPair& pair = *scored.pair;
    scored.flags = flags_of({pair.source.text, pair.subwords.source.size()},
                            {pair.translation.text, pair.subwords.translation.size()});
    const auto flag = std::ranges::find_first_of(scored.flags, _settings.dropped_flags);
    if (flag != scored.flags.end()) {
      scored.reason = cat("flagged '", *flag, '\'');
    } else if (_settings.min_score && scored.score < *_settings.min_score) {
      scored.reason = "below filter.min_score";
    }
  }

  /// Returns the row of `words` at which the next pair begins.
  std::int64_t match_words(ScoredPair& scored, const at::Tensor& words, std::int64_t row) const {
    const RawPair& pair = *scored.pair;
    const at::Tensor translation = words.narrow(0, row + 1, std::ssize(pair.translation_words));
    row += translation.size(0) + 2;
    const at::Tensor source = words.narrow(0, row + 1, std::ssize(pair.source_words));
    const double threshold = _settings.word_threshold;
    scored.spans = spans_of(pair.translation.text, pair.translation_words,
                            find_unmatched(pair.translation_words, translation, source, threshold));
    scored.source_spans = spans_of(pair.source.text, pair.source_words,
                                   find_unmatched(pair.source_words, source, translation, threshold));
    return row + source.size(0) + 2;
  }

  const ScoringTask& _task;
  PredictionSettings _settings;
  bool _matches_words;
};

}  // namespace

std::unique_ptr<Predictor> make_scoring_predictor(const ScoringTask& task, PredictionSettings settings) {
  return std::make_unique<ScoringPredictor>(task, std::move(settings));
}

}  // namespace zoo::qe
