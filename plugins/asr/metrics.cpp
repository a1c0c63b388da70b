#include "plugins/asr/metrics.h"

#include <algorithm>
#include <span>
#include <utility>

#include "plugins/asr/text.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

enum Count : std::uint8_t {
  Insertions,
  Deletions,
  Substitutions,
  ReferenceLength,
  RightSentences,
  Sentences,
  CountKinds
};

/// Of the alignments with the fewest edits, this counts the one that jiwer's takes.
template <typename T>
void tally_errors(std::span<const T> wanted, std::span<const T> found, std::span<double> counts) {
  counts[ReferenceLength] += static_cast<double>(wanted.size());
  const std::size_t prefix = std::ranges::mismatch(wanted, found).in1 - wanted.begin();
  wanted = wanted.subspan(prefix);
  found = found.subspan(prefix);
  const std::size_t suffix =
      std::mismatch(wanted.rbegin(), wanted.rend(), found.rbegin(), found.rend()).first - wanted.rbegin();
  wanted = wanted.first(wanted.size() - suffix);
  found = found.first(found.size() - suffix);
  counts[RightSentences] += wanted.empty() && found.empty() ? 1 : 0;
  counts[Sentences] += 1;

  // Each cell carries the deletions on the way to it, so that an hour's text needs only one column.
  struct Cell {
    int edits;
    int deletions;
  };
  std::vector<Cell> column(wanted.size() + 1);
  for (int row = 0; row < std::ssize(column); ++row) column[row] = {row, row};
  for (const T& unit : found) {
    Cell diagonal = column[0];
    ++column[0].edits;
    for (std::size_t row = 1; row < column.size(); ++row) {
      const Cell left = column[row];
      const Cell above = column[row - 1];
      const int edits =
          std::min({diagonal.edits + (wanted[row - 1] == unit ? 0 : 1), left.edits + 1, above.edits + 1});
      const int sideways = left.edits < diagonal.edits ? left.deletions : diagonal.deletions;
      column[row] = {edits, edits > above.edits ? above.deletions + 1 : sideways};
      diagonal = left;
    }
  }
  const auto [edits, deletions] = column.back();
  const auto insertions = static_cast<double>(deletions + std::ssize(found) - std::ssize(wanted));
  counts[Deletions] += deletions;
  counts[Insertions] += insertions;
  counts[Substitutions] += edits - deletions - insertions;
}

using ErrorScore = std::function<double(std::span<const double>)>;

/// Which texts are compared, and how.
struct Comparison {
  bool by_character = false;
  bool is_english = false;  ///< The task has normalised them.
  bool has_signature = false;

  std::vector<std::string> texts() const {
    return {cat(is_english ? "english_" : "", "hypothesis"), cat(is_english ? "english_" : "", "reference")};
  }
};

class ErrorMetric : public CountingMetric {
 public:
  ErrorMetric(const Comparison& comparison, ErrorScore score)
      : CountingMetric(CountKinds), _comparison(comparison), _score(std::move(score)) {}

  void update(const Observations& batch) override {
    const auto prepared = [&](const std::string& text) {
      return to_code_points(_comparison.is_english ? text : normalise(text));
    };
    const auto hypotheses = batch.texts(_comparison.texts()[0]);
    const auto references = batch.texts(_comparison.texts()[1]);
    for (std::size_t i = 0; i < references.size(); ++i) {
      const std::u32string wanted = prepared(references[i]);
      const std::u32string found = prepared(hypotheses[i]);
      if (_comparison.by_character) {
        tally_errors<char32_t>(wanted, found, counts);
      } else {
        tally_errors<std::u32string_view>(words_of(wanted), words_of(found), counts);
      }
    }
  }

  double value() override { return _score(counts); }
  std::string signature() const override {
    return _comparison.has_signature
               ? cat("normaliser:", _comparison.is_english ? "whisper_english" : normaliser_name)
               : "";
  }

 private:
  Comparison _comparison;
  ErrorScore _score;
};

double error_rate(std::span<const double> counts) {
  return 100 * (counts[Insertions] + counts[Deletions] + counts[Substitutions]) / counts[ReferenceLength];
}

}  // namespace

std::vector<MetricSpec> error_metrics() {
  std::vector<MetricSpec> metrics;
  const auto add = [&](const std::string& name, const std::string& summary, const Comparison& comparison,
                       const ErrorScore& score, Goal goal = Goal::Minimise) {
    metrics.push_back({name, summary, goal, comparison.texts(),
                       [=] { return std::make_unique<ErrorMetric>(comparison, score); }});
  };
  add("english_wer", "The word error rate after Whisper's English normaliser.",
      {.is_english = true, .has_signature = true}, error_rate);
  for (const bool by_character : {false, true}) {
    const std::string unit = by_character ? "character" : "word";
    add(by_character ? "cer" : "wer", cat("Errors per 100 reference ", unit, "s."),
        {.by_character = by_character, .has_signature = true}, error_rate);
    for (const auto& [name, kind] :
         {std::pair{"insertions", Insertions}, {"deletions", Deletions}, {"substitutions", Substitutions}}) {
      add(cat(by_character ? "character_" : "", name), cat("The number of ", unit, ' ', name, '.'),
          {by_character}, [own = kind](auto counts) { return counts[own]; });
    }
  }
  add(
      "sentence_accuracy", "Share of utterances without an error.", {},
      [](auto counts) { return counts[RightSentences] / counts[Sentences]; }, Goal::Maximise);
  return metrics;
}

}  // namespace zoo::asr
