#include <array>
#include <cmath>
#include <deque>
#include <span>

#include "plugins/nmt/metrics/metrics.h"
#include "plugins/nmt/metrics/reference_metric.h"
#include "zoo/log.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

enum class Tokenizer : std::uint8_t { Mteval, Chinese, ByTarget };

constexpr std::size_t bleu_orders = 4;

/// sacreBLEU's ranges as they act: the first takes in dashes and curly quotes.
bool is_split_as_chinese(char32_t c) {
  constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges{{{0x2001, 0x2A6D},
                                                                  {0x2E80, 0x2FDF},
                                                                  {0x2FF0, 0x303F},
                                                                  {0x3100, 0x312F},
                                                                  {0x31A0, 0x31EF},
                                                                  {0x3200, 0x4DB5},
                                                                  {0x4E00, 0x9FBB},
                                                                  {0xF900, 0xFA2D},
                                                                  {0xFA30, 0xFA6A},
                                                                  {0xFA70, 0xFAD9},
                                                                  {0xFE10, 0xFE1F},
                                                                  {0xFE30, 0xFE4F},
                                                                  {0xFF00, 0xFFEF}}};
  return std::ranges::any_of(ranges,
                             [&](const auto& range) { return c >= range.first && c <= range.second; });
}

std::u32string replaced(std::u32string_view text, std::u32string_view from, std::u32string_view to) {
  std::u32string result;
  for (auto at = text.find(from); at != std::u32string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::u32string isolate(std::u32string_view text, bool (*stands_alone)(char32_t)) {
  std::u32string result;
  for (const char32_t c : text) result += stands_alone(c) ? std::u32string{U' ', c, U' '} : std::u32string{c};
  return result;
}

/// Puts blanks around the first or the second of each matching pair of characters, left to right without
/// overlaps.
std::u32string isolate_in_pairs(std::u32string_view text, bool (*matches)(char32_t, char32_t),
                                bool isolates_first) {
  std::u32string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && matches(text[i], text[i + 1])) {
      result += isolates_first ? std::u32string{U' ', text[i], U' ', text[i + 1]}
                               : std::u32string{text[i], U' ', text[i + 1], U' '};
      ++i;
    } else {
      result += text[i];
    }
  }
  return result;
}

bool is_digit(char32_t c) {
  return c >= U'0' && c <= U'9';
}

bool is_stop_or_comma(char32_t c) {
  return c == U'.' || c == U',';
}

std::u32string tokenize(std::string_view line, Tokenizer tokenizer) {
  std::u32string text = to_code_points(line);
  while (!text.empty() && is_space(text.back())) text.pop_back();
  if (tokenizer == Tokenizer::Chinese) {
    text.erase(text.begin(), std::ranges::find_if_not(text, is_space));
    text = isolate(text, is_split_as_chinese);
  } else {
    for (const auto& [from, to] : {std::pair<std::u32string_view, std::u32string_view>{U"<skipped>", U""},
                                   {U"&quot;", U"\""},
                                   {U"&amp;", U"&"},
                                   {U"&lt;", U"<"},
                                   {U"&gt;", U">"}}) {
      text = replaced(text, from, to);
    }
    text = U' ' + text + U' ';
  }
  text = isolate(text, [](char32_t c) {
    return is_ascii_punctuation(c) && c != U'\'' && c != U'-' && !is_stop_or_comma(c);
  });
  text = isolate_in_pairs(
      text, [](char32_t a, char32_t b) { return !is_digit(a) && is_stop_or_comma(b); }, false);
  text = isolate_in_pairs(
      text, [](char32_t a, char32_t b) { return is_stop_or_comma(a) && !is_digit(b); }, true);
  return isolate_in_pairs(text, [](char32_t a, char32_t b) { return is_digit(a) && b == U'-'; }, false);
}

/// Counts under both tokenizers, since the target's language is known only once all of it is seen.
class Bleu : public ReferenceMetric {
 public:
  explicit Bleu(Tokenizer tokenizer) : ReferenceMetric(letters + 1), _tokenizer(tokenizer) {}

  double value() override {
    const std::span<const double> sums = counts_of(chosen());
    const auto matches = sums.first(bleu_orders);
    const auto totals = sums.subspan(bleu_orders, bleu_orders);
    if (matches[0] > 0 && matches[0] == sums.back() && totals.back() == 0) {
      warn("BLEU is 0 by definition, since no line has four words. For such text, go by chrf.");
    }
    if (matches[0] == 0 || totals.back() == 0) return 0;
    double log_sum = 0;
    double smoothed = 1;
    for (std::size_t n = 0; n < bleu_orders; ++n) {
      if (matches[n] == 0) smoothed /= 2;
      log_sum += std::log((matches[n] == 0 ? smoothed : matches[n]) / totals[n]);
    }
    return 100 * std::exp(std::min(1 - (sums.back() / totals[0]), 0.0) + (log_sum / bleu_orders));
  }

  std::string signature() const override {
    return signature_with(
        cat("case:mixed|eff:no|tok:", chosen() == Tokenizer::Chinese ? "zh" : "13a", "|smooth:exp"));
  }

 private:
  // For each tokenizer: the matches and the totals by order, and the references' length.
  static constexpr std::size_t per_tokenizer = (2 * bleu_orders) + 1;
  static constexpr std::size_t ideographs = 2 * per_tokenizer;
  static constexpr std::size_t letters = ideographs + 1;

  void add(std::string_view hypothesis, std::span<const std::string> references) override {
    for (const Tokenizer tokenizer : {Tokenizer::Mteval, Tokenizer::Chinese}) {
      count(hypothesis, references, tokenizer);
    }
    for (const char32_t c : to_code_points(references.front())) {
      counts[ideographs] += c >= 0x3400 && c <= 0x9FFF ? 1 : 0;
      counts[letters] += is_word_character(c) ? 1 : 0;
    }
  }

  void count(std::string_view hypothesis, std::span<const std::string> references, Tokenizer tokenizer) {
    using Words = std::vector<std::u32string_view>;
    std::deque<std::u32string> texts;  // The words refer to them.
    const auto words_in = [&](std::string_view line) {
      return words_of(texts.emplace_back(tokenize(line, tokenizer)));
    };
    const Words found = words_in(hypothesis);
    std::vector<Words> wanted(references.size());
    std::ranges::transform(references, wanted.begin(), words_in);

    const std::span<double> sums = counts_of(tokenizer);
    for (std::size_t n = 0; n < bleu_orders; ++n) {
      const NgramCounts ngrams = count_ngrams(found, std::span<const Words>(wanted), n + 1);
      sums[n] += ngrams.matches;
      sums[bleu_orders + n] += ngrams.hypothesis;
    }
    const auto nearest = std::ranges::min_element(wanted, {}, [&](const Words& reference) {
      return std::pair(std::abs(std::ssize(reference) - std::ssize(found)), reference.size());
    });
    sums.back() += static_cast<double>(nearest->size());
  }

  std::span<double> counts_of(Tokenizer tokenizer) {
    return std::span(counts).subspan(tokenizer == Tokenizer::Chinese ? per_tokenizer : 0, per_tokenizer);
  }

  Tokenizer chosen() const {
    if (_tokenizer != Tokenizer::ByTarget) return _tokenizer;
    return counts[ideographs] > 0.2 * counts[letters] ? Tokenizer::Chinese : Tokenizer::Mteval;
  }

  Tokenizer _tokenizer;
};

}  // namespace

std::vector<MetricSpec> bleu_metrics() {
  const auto spec = [](const char* name, const char* summary, Tokenizer tokenizer) {
    return MetricSpec{name, summary, Goal::Maximise, {"hypothesis", "reference"}, [=] {
                        return std::make_unique<Bleu>(tokenizer);
                      }};
  };
  return {spec("bleu", "Cased BLEU, with the zh tokenizer if the references are Chinese, else 13a.",
               Tokenizer::ByTarget),
          spec("bleu_13a", "Cased BLEU with the 13a tokenizer.", Tokenizer::Mteval),
          spec("bleu_zh", "Cased BLEU with the zh tokenizer.", Tokenizer::Chinese)};
}

}  // namespace zoo::nmt
