#include <sentencepiece_trainer.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/random.h"
#include "zoo/text.h"
#include "zoo/unicode.h"
#include "zoo/vocabulary.h"

namespace zoo {
namespace {

constexpr std::size_t max_sample_bytes = std::size_t{16} << 20U;
constexpr std::size_t max_sampled_line = 4000;  // SentencePiece skips longer ones.
constexpr std::size_t memory_per_sample_byte = 24;
constexpr double covered_share = 0.9995;

class Sentences : public sentencepiece::SentenceIterator {
 public:
  explicit Sentences(std::vector<const std::string*> lines) : _lines(std::move(lines)) {}

  bool done() const override { return _next == _lines.size(); }
  void Next() override { ++_next; }
  const std::string& value() const override { return *_lines[_next]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  std::vector<const std::string*> _lines;
  std::size_t _next = 0;
};

/// How many of the commonest characters make up `share` of the text.
std::int64_t alphabet_size(const std::vector<const std::string*>& lines, double share) {
  std::unordered_map<char32_t, double> counts;
  for (const std::string* line : lines) {
    for (const char32_t c : to_code_points(*line) + U' ') counts[c] += 1;
  }
  std::vector<double> sums;
  sums.reserve(counts.size());
  for (const auto& [character, count] : counts) sums.push_back(count);
  std::ranges::sort(sums, std::greater());
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return std::ranges::lower_bound(sums, share * sums.back()) - sums.begin() + 1;
}

}  // namespace

void VocabularyLearner::add(std::string_view line) {
  _all_bytes += line.size();
  const std::uint64_t lot = Random({_all_bytes}).next();
  if (line.empty() || lot > _highest_lot) return;
  _sample.push_back({lot, shorten(line, max_sampled_line)});
  _sample_bytes += _sample.back().text.size();
  while (_sample_bytes > max_sample_bytes) {
    _highest_lot -= _highest_lot / 4;
    std::erase_if(_sample, [&](const Sampled& sampled) {
      if (sampled.lot > _highest_lot) _sample_bytes -= sampled.text.size();
      return sampled.lot > _highest_lot;
    });
  }
}

std::string VocabularyLearner::learn(const Options& options) const {
  if (_sample.empty()) throw InputError("there is no text to learn a vocabulary from.");
  require_memory(memory_per_sample_byte * _sample_bytes);
  std::vector<const std::string*> lines;
  lines.reserve(_sample.size());
  for (const Sampled& sampled : _sample) lines.push_back(&sampled.text);

  const double coverage = options.has_byte_fallback ? covered_share : 1;
  const std::int64_t least = alphabet_size(lines, coverage) + (options.has_byte_fallback ? 256 : 0) + 4;
  // Tokens that are seen only a few times are learnt badly, so a small corpus gets a small vocabulary.
  const auto merges =
      std::min<std::int64_t>(std::llround(2.3 * std::sqrt(static_cast<double>(_all_bytes))), 31'500);
  const std::int64_t size = options.size.value_or(least + merges);
  if (size < least) {
    throw InputError(cat("a vocabulary of ", with_commas(size),
                         " is too small: the characters of this text alone take ", with_commas(least), '.'));
  }

  Sentences sentences(std::move(lines));
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(
      {{"model_type", options.method},
       {"vocab_size", std::to_string(size)},
       {"hard_vocab_limit", "false"},
       {"byte_fallback", options.has_byte_fallback ? "true" : "false"},
       {"character_coverage", cat(coverage)},
       // Its default would rewrite the text, such as Chinese punctuation as English.
       {"normalization_rule_name", "identity"},
       {"bos_id", "-1"},
       {"eos_id", "1"},
       {"num_threads", "1"},  // The result must not depend on --threads.
       {"minloglevel", "2"}},
      &sentences, &model);
  if (!status.ok()) throw InputError(cat("no vocabulary could be learnt from this text: ", status.message()));
  return model;
}

}  // namespace zoo
