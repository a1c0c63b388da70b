#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "plugins/nmt/metrics/metrics.h"
#include "plugins/nmt/metrics/reference_metric.h"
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

/// From three counts for each order: the hypothesis's n-grams, the reference's and the matches.
double f_score(std::span<const double> counts) {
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
  precision /= orders;
  recall /= orders;
  return 100 * ((1 + beta_squared) * precision * recall / ((beta_squared * precision) + recall));
}

class Chrf : public ReferenceMetric {
 public:
  explicit Chrf(std::size_t word_orders)
      : ReferenceMetric(3 * (character_orders + word_orders)), _word_orders(word_orders) {}

  double value() override { return f_score(std::span(counts).first(3 * (character_orders + _word_orders))); }

  std::string signature() const override {
    return signature_with(cat("case:mixed|eff:yes|nc:", character_orders, "|nw:", _word_orders, "|space:no"));
  }

 private:
  /// Only the reference with the best score counts.
  void add(std::string_view hypothesis, std::span<const std::string> references) override {
    std::vector<double> best;
    for (const std::string& reference : references) {
      std::vector<double> own = count(to_code_points(hypothesis), to_code_points(reference));
      if (best.empty() || f_score(own) > f_score(best)) best = std::move(own);
    }
    std::ranges::transform(best, counts, counts.begin(), std::plus());
  }

  std::vector<double> count(std::u32string found, std::u32string wanted) const {
    std::vector<double> own(3 * (character_orders + _word_orders));
    const auto note = [&](std::size_t order, const NgramCounts& ngrams) {
      own[3 * order] = ngrams.reference > 0 ? ngrams.hypothesis : 0;
      own[(3 * order) + 1] = ngrams.reference;
      own[(3 * order) + 2] = ngrams.matches;
    };
    for (std::size_t n = 0; n < _word_orders; ++n) {
      note(character_orders + n, count_ngrams(words_and_marks(found), words_and_marks(wanted), n + 1));
    }
    std::erase_if(found, is_space);
    std::erase_if(wanted, is_space);
    for (std::size_t n = 0; n < character_orders; ++n) note(n, count_ngrams(found, wanted, n + 1));
    return own;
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
