#include "plugins/qe/predictor.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include "zoo/aligned_lines.h"
#include "zoo/device.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo::qe {
namespace {

constexpr std::size_t windows_at_once = 64;

struct Pair {
  std::string file;
  Segment segment;
  Words tokens;  // As written.
};

struct Verdict {
  std::string place;
  Words tokens;
  std::size_t windows = 0;
  double hter = 0;
  std::vector<float> words;
  std::vector<float> gaps;
};

class PairReader : public ItemReader {
 public:
  explicit PairReader(const Corpus& corpus)
      : _name(corpus.at("source").name), _lines({corpus.at("source"), corpus.at("translation")}) {}

  bool is_ready() override { return _lines.is_ready(); }
  bool skip() override { return _lines.next(); }

  std::optional<Item> next() override {
    if (!_lines.next()) return std::nullopt;
    Pair pair{
        _name, {_lines.line_number(), tidy_words(_lines[0]), tidy_words(_lines[1])}, split_words(_lines[1])};
    const std::size_t words = std::max(pair.tokens.size(), pair.segment.source.size()) + 2;
    return Item{std::move(pair), static_cast<double>(words), 256 * words};
  }

 private:
  std::string _name;
  AlignedLines _lines;
};

class VerdictWriter : public ResultWriter {
 public:
  VerdictWriter(std::ostream& out, const Lexicon& lexicon, std::array<float, 2> thresholds)
      : _out(out), _lexicon(lexicon), _thresholds(thresholds) {}

  void write(const std::any& result) override {
    const auto& verdict = std::any_cast<const Verdict&>(result);
    if (verdict.windows > 1) _long.add([&] { return verdict.place; });
    _sum += verdict.hter;
    ++_lines;
    nlohmann::ordered_json line{{"hter", rounded(verdict.hter)},
                                {"words", tags(verdict.words, _thresholds[0])},
                                {"gaps", tags(verdict.gaps, _thresholds[1])},
                                {"tokens", verdict.tokens}};
    std::vector<double> probabilities(verdict.words.size());
    std::ranges::transform(verdict.words, probabilities.begin(), rounded);
    line["bad_word_probabilities"] = probabilities;
    _out << line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  }

  void finish() override {
    _long.report("long lines", "judged in parts, which may not match their part of the source", "line");
    if (!_lexicon.has_word_tags) {
      warn("the model was last trained without word tags, so expect its own to be rough.");
    }
    if (!_lexicon.has_gap_tags) {
      warn("the model was last trained without gap tags, so it may call every gap OK.");
    }
    if (_lines == 0) return;
    inform("Mean HTER ", rounded(_sum / static_cast<double>(_lines)),
           ", from 0 for no edits to 1. It compares only within the languages and the domain of the training "
           "data.");
  }

 private:
  static double rounded(double value) { return std::round(value * 1e5) / 1e5; }

  static std::vector<std::string> tags(const std::vector<float>& probabilities, float threshold) {
    std::vector<std::string> names(probabilities.size());
    std::ranges::transform(probabilities, names.begin(),
                           [&](float probability) { return probability > threshold ? "BAD" : "OK"; });
    return names;
  }

  std::ostream& _out;
  const Lexicon& _lexicon;
  std::array<float, 2> _thresholds;
  Tally _long;
  double _sum = 0;
  std::int64_t _lines = 0;
};

class QualityPredictor : public Predictor {
 public:
  QualityPredictor(const Lexicon& lexicon, Judge judge, const at::Tensor& thresholds)
      : _lexicon(lexicon),
        _judge(std::move(judge)),
        _thresholds{thresholds[0].item<float>(), thresholds[1].item<float>()} {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    if (!corpus.contains("translation")) {
      throw InputError(
          "the input 'translation' is missing. Give the translations to judge with --translation PATH.");
    }
    return std::make_unique<PairReader>(corpus);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<Verdict> verdicts(items.size());
    std::vector<Part> parts;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Pair& pair = pair_of(items[i]);
      const std::vector<Window> windows = windows_of(pair.segment.source, pair.segment.translation);
      verdicts[i] = {locate(items[i]),
                     pair.tokens,
                     windows.size(),
                     0,
                     std::vector<float>(pair.tokens.size()),
                     std::vector<float>(pair.tokens.size() + 1)};
      for (const Window& window : windows) {
        parts.push_back({window, share_of(window, pair.segment, windows.size()), &verdicts[i]});
      }
    }
    run_in_pieces(
        parts.size(), std::max(items.size(), windows_at_once),
        [&](std::size_t begin, std::size_t end) { judge(std::span(parts).subspan(begin, end - begin)); });

    std::vector<std::any> results;
    results.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (const float certain = certain_hter(pair_of(items[i]).segment); certain != Segment::unknown) {
        verdicts[i].hter = verdicts[i].gaps[0] = certain;
      }
      results.emplace_back(std::move(verdicts[i]));
    }
    return results;
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return std::make_unique<VerdictWriter>(destination.stream, _lexicon, _thresholds);
  }
  std::string locate(const Item& item) const override {
    return cat(pair_of(item).file, ':', pair_of(item).segment.line);
  }

 private:
  struct Part {
    Window window;
    float share;
    Verdict* verdict;
  };

  static const Pair& pair_of(const Item& item) { return std::any_cast<const Pair&>(item.value); }

  void judge(std::span<const Part> parts) const {
    Batcher batcher(_lexicon, _lexicon.count_features());

    for (const Part& part : parts) batcher.add(part.window);
    Batch batch = batcher.finish();
    for (auto& [name, tensor] : batch.tensors) tensor = to_device(tensor);
    const auto [words, gaps, sentences] = _judge(batch);
    const at::Tensor all = at::cat({words, gaps, sentences}).cpu();

    const float* word = all.const_data_ptr<float>();
    const float* sentence = word + (2 * words.size(0));
    for (const auto& [window, share, verdict] : parts) {
      const std::size_t count = window.target.size();
      std::copy_n(word + 1, count, verdict->words.data() + window.first_word);
      std::copy_n(word + words.size(0), count + 1, verdict->gaps.data() + window.first_word);
      verdict->hter += share * *sentence++;
      word += count + 2;
    }
  }

  const Lexicon& _lexicon;
  Judge _judge;
  std::array<float, 2> _thresholds;
};

}  // namespace

std::unique_ptr<Predictor> make_predictor(const Lexicon& lexicon, Judge judge, const at::Tensor& thresholds) {
  return std::make_unique<QualityPredictor>(lexicon, std::move(judge), thresholds);
}

}  // namespace zoo::qe
