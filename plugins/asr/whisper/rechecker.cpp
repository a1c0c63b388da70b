#include "plugins/asr/features.h"
#include "plugins/asr/whisper/whisper.h"
#include "plugins/asr/words/word_times.h"

namespace zoo::asr {
namespace {

/// A stretch is heard again if it has fewer tokens than this for each second beyond the first few.
struct Suspicion {
  double first_seconds;
  double tokens_per_second;
};

constexpr Suspicion of_excerpts{2, 4};
/// A clip that is heard whole is as long as those of training, so there is less to fear.
constexpr Suspicion of_whole_clips{5, 2};

constexpr std::int64_t pause_frames = 20;

double tokens_in(const Recognition& heard) {
  std::size_t count = 0;
  for (const Phrase& phrase : heard.phrases) count += phrase.tokens.size();
  return static_cast<double>(count);
}

/// Away from the ends.
std::int64_t quietest_frame(const at::Tensor& frames) {
  const std::int64_t margin = frames.size(0) / 4;
  const at::Tensor levels = frames.slice(0, margin, -margin).to(at::kCPU, at::kFloat).mean(1);
  return margin + levels.unfold(0, pause_frames, 1).sum(1).argmin().item<std::int64_t>() + (pause_frames / 2);
}

Recognition one_after_another(Recognition first, double seconds, const Recognition& second) {
  for (Phrase& phrase : first.phrases) phrase.end = std::min(phrase.end, seconds);
  fit_to_words(first.phrases, 0, seconds);
  for (Phrase phrase : second.phrases) {
    for (double* time : {&phrase.begin, &phrase.end, &phrase.decoding.begin}) *time += seconds;
    for (Word& word : phrase.words) {
      word.begin += seconds;
      word.end += seconds;
    }
    first.phrases.push_back(std::move(phrase));
  }
  if (first.language.empty()) first.language = second.language;
  first.is_doubtful = first.is_doubtful || second.is_doubtful;
  return first;
}

class Rechecker : public Transcriber {
 public:
  explicit Rechecker(std::unique_ptr<Transcriber> plain) : _plain(std::move(plain)) {}

  TranscriptionOptions options_for(const Fields& fields) const override {
    return _plain->options_for(fields);
  }
  bool can_time_words() const override { return _plain->can_time_words(); }
  std::string presumed_language(const TranscriptionOptions& options) const override {
    return _plain->presumed_language(options);
  }

  std::vector<Recognition> operator()(const transformer::Sequences& features,
                                      const TranscriptionOptions& options) const override {
    std::vector<Recognition> heard = (*_plain)(features, options);
    if (options.has_timestamps) return heard;  // They tell where it stopped.
    std::vector<at::Tensor> stretches;
    stretches.reserve(heard.size());
    for (const auto [begin, size] : features.spans) stretches.push_back(features.rows.narrow(0, begin, size));
    recheck(stretches, heard, options, options.is_excerpt ? of_excerpts : of_whole_clips);
    return heard;
  }

 private:
  void recheck(std::span<const at::Tensor> stretches, std::span<Recognition> heard,
               const TranscriptionOptions& options, const Suspicion& suspicion) const {
    std::vector<std::size_t> suspects;
    std::vector<at::Tensor> halves;
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      const at::Tensor& frames = stretches[i];
      const double seconds =
          (static_cast<double>(frames.size(0)) / frames_per_second) - suspicion.first_seconds;
      const double tokens = heard[i].is_doubtful ? 0 : tokens_in(heard[i]);
      if (tokens >= suspicion.tokens_per_second * seconds) continue;
      suspects.push_back(i);
      const std::int64_t cut = quietest_frame(frames);
      // Each ends in silence, as the whole did.
      halves.insert(halves.end(),
                    {at::cat({frames.slice(0, 0, cut), frames.slice(0, -1)}), frames.slice(0, cut)});
    }
    if (suspects.empty()) return;
    std::vector<Recognition> again = (*_plain)(pack_features(halves), options);
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      Recognition& whole = heard[suspects[i]];
      const std::span<Recognition> pair = std::span(again).subspan(2 * i, 2);
      // A cut may add a stray word.
      const bool says_more = tokens_in(pair[0]) + tokens_in(pair[1]) > (1.05 * tokens_in(whole)) + 2;
      if (!says_more && !whole.is_doubtful) continue;
      recheck(std::span(halves).subspan(2 * i, 2), pair, options, of_excerpts);
      Recognition both = one_after_another(
          pair[0], static_cast<double>(halves[2 * i].size(0) - 1) / frames_per_second, pair[1]);
      if (!both.is_doubtful) whole = std::move(both);
    }
  }

  std::unique_ptr<Transcriber> _plain;
};

}  // namespace

std::unique_ptr<Transcriber> with_rechecks(std::unique_ptr<Transcriber> transcriber) {
  return std::make_unique<Rechecker>(std::move(transcriber));
}

}  // namespace zoo::asr
