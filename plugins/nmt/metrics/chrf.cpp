#include "plugins/nmt/metrics/metrics.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t character_orders = 6;
constexpr double beta_squared = 4;

/// One punctuation mark comes off a word's end, or else its start.
std::vector<std::u32string_view> words_and_marks(std::u32string_view text) {
  std::vector<std::u32string_view> tokens;
  for (const std::u32string_view word : words_of(text)) {
    std::size_t cut = is_ascii_punctuation(word.front()) ? 1 : 0;
    if (is_ascii_punctuation(word.back())) cut = word.size() - 1;
    if (cut > 0) tokens.push_back(word.substr(0, cut));
    tokens.push_back(word.substr(cut));
  }
  return tokens;
}

class Chrf : public CountingMetric {
 public:
  explicit Chrf(std::size_t word_orders)
      : CountingMetric(3 * (character_orders + word_orders)), _word_orders(word_orders) {}

  void update(const Observations& batch) override {
    const auto hypotheses = batch.texts("hypothesis");
    const auto references = batch.texts("reference");
    for (std::size_t i = 0; i < references.size(); ++i) {
      std::u32string found = to_code_points(hypotheses[i]);
      std::u32string wanted = to_code_points(references[i]);
      for (std::size_t n = 0; n < _word_orders; ++n) {
        add(character_orders + n, count_ngrams(words_and_marks(found), words_and_marks(wanted), n + 1));
      }
      std::erase_if(found, is_space);
      std::erase_if(wanted, is_space);
      for (std::size_t n = 0; n < character_orders; ++n) add(n, count_ngrams(found, wanted, n + 1));
    }
  }

  double value() override {
    double precision = 0;
    double recall = 0;
    double orders = 0;
    for (std::size_t i = 0; i < counts.size(); i += 3) {
      if (counts[i] == 0 || counts[i + 1] == 0) continue;
      precision += counts[i + 2] / counts[i];
      recall += counts[i + 2] / counts[i + 1];
      orders += 1;
    }
    if (precision == 0) return 0;
    return 100 * (1 + beta_squared) * precision * recall / (((beta_squared * precision) + recall) * orders);
  }

  std::string signature() const override {
    return cat("nrefs:1|case:mixed|eff:yes|nc:", character_orders, "|nw:", _word_orders, "|space:no|",
               sacrebleu_version);
  }

 private:
  void add(std::size_t order, const NgramCounts& ngrams) {
    counts[3 * order] += ngrams.reference > 0 ? ngrams.hypothesis : 0;
    counts[(3 * order) + 1] += ngrams.reference;
    counts[(3 * order) + 2] += ngrams.matches;
  }

  std::size_t _word_orders;
};

}  // namespace

std::vector<MetricSpec> chrf_metrics() {
  const auto spec = [](const char* name, const char* summary, std::size_t word_orders) {
    return MetricSpec{name, summary, Goal::Maximise, {"hypothesis", "reference"}, [=] {
                        return std::make_unique<Chrf>(word_orders);
                      }};
  };
  return {spec("chrf", "F-score of character 1- to 6-grams.", 0),
          spec("chrf++", "chrF with word 1- and 2-grams too.", 2)};
}

}  // namespace zoo::nmt
