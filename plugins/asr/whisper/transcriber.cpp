#include <charconv>
#include <numeric>

#include "plugins/asr/settings.h"
#include "plugins/asr/text.h"
#include "plugins/asr/whisper/languages.h"
#include "plugins/asr/whisper/whisper.h"
#include "plugins/asr/whisper/word_timer.h"
#include "plugins/asr/words/word_transcriber.h"
#include "zoo/device.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

using speech::WhisperResult;
using transformer::Sequences;

// OpenAI's thresholds.
constexpr std::size_t max_prompt_bytes = 8U << 10U;
constexpr double max_compression = 2.4;
constexpr double least_log_probability = -1;
constexpr double silence_probability = 0.6;
constexpr double temperature_step = 0.2;

constexpr std::int64_t steering_tokens = 6;
constexpr std::ptrdiff_t max_context_tokens = (speech::whisper_text_places / 2) - steering_tokens;
/// A window that stops early is listened to again from there, if this much is left.
constexpr double least_rest_seconds = 1;

bool repeats_itself(const std::string& text) {
  return compression_ratio(text) > max_compression;
}

/// Some sequences, each from its row `skipped` on.
Sequences select(const Sequences& all, const std::vector<std::size_t>& chosen,
                 const std::vector<std::int64_t>& skipped = {}) {
  if (chosen.size() == all.spans.size() && std::ranges::count(skipped, 0) == std::ssize(skipped)) return all;
  Sequences some;
  std::vector<at::Tensor> parts;
  for (const std::size_t index : chosen) {
    const auto [begin, size] = all.spans[index];
    some.spans.append(
        parts.emplace_back(all.rows.slice(0, begin + (skipped.empty() ? 0 : skipped[index]), begin + size))
            .size(0));
  }
  some.rows = at::cat(parts);
  return some;
}

std::vector<std::size_t> all_of(const Sequences& sequences) {
  std::vector<std::size_t> indices(sequences.spans.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

TranscriptionOptions usual_options(const DecodeSettings& settings, const Generation& makers) {
  const std::string language = settings.language.value_or(makers.language);
  return {language == "detect" ? "" : language, settings.translates.value_or(makers.translates),
          settings.has_timestamps.value_or(makers.has_timestamps), settings.prompt};
}

class WhisperTranscriber : public WordTranscriber {
 public:
  WhisperTranscriber(const speech::Recogniser& network, Vocabulary vocabulary,
                     const WhisperConventions& conventions, const Settings& all,
                     const DecodeSettings& settings, bool is_as_pretrained)
      : WordTranscriber(Lexicon::of(vocabulary), all),
        _network(network),
        _vocabulary(std::move(vocabulary)),
        _conventions(conventions),
        _usual(usual_options(settings, is_as_pretrained ? conventions.generation : Generation())),
        _search{.beam_size = settings.options.beam_size,
                .repetition_penalty =
                    settings.repetition_penalty.value_or(conventions.generation.repetition_penalty),
                .no_repeat_ngram = settings.no_repeat_ngram.value_or(conventions.generation.no_repeat_ngram)},
        _falls_back(settings.falls_back),
        _time_words(network.decoder(), read_settings<ModelSettings>(all).network, conventions, lexicon()) {
    request_for(_usual, all.locate("decode.language"));
  }

  TranscriptionOptions options_for(const Fields& fields) const override {
    TranscriptionOptions result = _usual;
    Fields about_words;
    for (const auto& [name, value] : fields) {
      const char* end = value.data() + value.size();
      if (is_word_field(name)) {
        about_words.emplace(name, value);
      } else if (name == "language") {
        if (value != "auto") result.language = value == "detect" ? "" : value;
      } else if (name == "prompt") {
        if (value.size() > max_prompt_bytes) {
          throw InputError("the prompt is over 8 KB. Whisper reads only its last 200 tokens or so.");
        }
        result.prompt = value;
      } else if (name == "task" && (value == "transcribe" || value == "translate")) {
        result.translates = value == "translate";
      } else if (name != "task" && name != "temperature") {
        throw InputError(
            cat("there is no option ", quote(name),
                ". There are language, prompt, task, temperature, timestamps, word_times and hot_words."));
      } else if (name == "task" || std::from_chars(value.data(), end, result.temperature).ptr != end ||
                 std::isnan(result.temperature) || result.temperature < 0 || result.temperature > 1) {
        throw InputError(cat("the option ", quote(name), " cannot be ", quote(value),
                             ". A task is transcribe or translate, and a temperature from 0 to 1."));
      }
    }
    request_for(result, "language");
    TranscriptionOptions words = WordTranscriber::options_for(about_words);
    result.has_word_times = words.has_word_times;
    result.hot_words = std::move(words.hot_words);
    return result;
  }

  std::string presumed_language(const TranscriptionOptions& options) const override {
    return options.language.empty() ? "en" : language_code(options.language);
  }

  std::vector<Recognition> operator()(const Sequences& features,
                                      const TranscriptionOptions& options) const override {
    const speech::WhisperRequest request = request_for(options, "language");
    const std::shared_ptr<const search::PhraseBias> bias = bias_for(options);
    std::vector<Recognition> results(features.spans.size());
    std::vector<std::int64_t> frames_done(results.size());
    for (std::vector<std::size_t> open = all_of(features); !open.empty();) {
      const Sequences windows = select(features, open, frames_done);
      const Sequences memory = _network.encoder()({to_device(windows.rows), windows.spans});
      const std::vector<WhisperResult> found = decode(windows, memory, request, *bias);
      std::vector<std::size_t> unfinished;
      for (std::size_t i = 0; i < open.size(); ++i) {
        const std::size_t index = open[i];
        const double offset = static_cast<double>(frames_done[index]) / frames_per_second;
        const double seconds = static_cast<double>(features.spans[index].size) / frames_per_second;
        const std::size_t earlier = results[index].phrases.size();
        const std::optional<double> stop = add_phrases(found[i], offset, seconds, results[index]);
        if (options.has_word_times) {
          _time_words(std::span(results[index].phrases).subspan(earlier),
                      {memory.rows.narrow(0, memory.spans[i].begin, memory.spans[i].size),
                       {offset, stop.value_or(seconds)},
                       found[i].language,
                       options.translates});
        }
        if (!stop) continue;
        frames_done[index] = std::llround(*stop * frames_per_second);
        unfinished.push_back(index);
      }
      open = std::move(unfinished);
    }
    return results;
  }

 private:
  speech::WhisperRequest request_for(const TranscriptionOptions& options, const std::string& place) const {
    if (options.translates && _conventions.languages.empty()) {
      throw InputError("this model knows only English, so it cannot translate.");
    }
    std::vector<Token> context = _vocabulary.encode(tidy(options.prompt));
    context.erase(context.begin(), context.end() - std::min(std::ssize(context), max_context_tokens));
    return {options.language.empty() ? std::nullopt : _conventions.language_token(options.language, place),
            options.translates,
            options.has_timestamps,
            context,
            _search,
            options.temperature};
  }

  static bool is_silence(const WhisperResult& result) {
    return result.no_speech > silence_probability && result.hypothesis.score < least_log_probability;
  }

  bool loops(const WhisperResult& result) const {
    return result.hypothesis.is_cut || repeats_itself(_vocabulary.decode(result.hypothesis.tokens));
  }

  /// Tries ever higher temperatures on what fails, and keeps the likeliest attempt, one that does not loop if
  /// it can. Hot words count in that choice, and not in what fails.
  std::vector<WhisperResult> decode(const Sequences& features, const Sequences& memory,
                                    speech::WhisperRequest request, const search::PhraseBias& bias) const {
    std::vector<WhisperResult> best(features.spans.size());
    const std::int64_t max_tokens =
        speech::whisper_text_places - steering_tokens - std::ssize(request.context);
    const double first_temperature = request.temperature;
    for (std::vector<std::size_t> open = all_of(features); !open.empty();
         request.temperature += temperature_step) {
      std::vector<search::Input> inputs;
      inputs.reserve(open.size());
      // No language needs a token for every three frames.
      for (const std::size_t index : open) {
        inputs.push_back({std::min(32 + (features.spans[index].size / 3), max_tokens)});
      }
      const std::vector<WhisperResult> found = speech::whisper_search(
          _network.decoder(), select(memory, open), inputs, _conventions.tokens, request, bias);

      std::vector<std::size_t> failed;
      for (std::size_t i = 0; i < open.size(); ++i) {
        const auto merit = [&](const WhisperResult& result) {
          return std::pair(!loops(result), result.hypothesis.score + result.bonus);
        };
        if (request.temperature == first_temperature || merit(found[i]) > merit(best[open[i]])) {
          best[open[i]] = found[i];
        }
        const bool is_good =
            is_silence(found[i]) || (!loops(found[i]) && found[i].hypothesis.score >= least_log_probability);
        if (!is_good && _falls_back && request.temperature + temperature_step < 1.01) {
          failed.push_back(open[i]);
        }
      }
      open = std::move(failed);
    }
    return best;
  }

  /// Returns the time from which to listen again, if the model stopped between two phrases.
  std::optional<double> add_phrases(const WhisperResult& result, double offset, double seconds,
                                    Recognition& into) const {
    if (is_silence(result)) return std::nullopt;
    const speech::WhisperTokens& ids = _conventions.tokens;
    const std::vector<Token>& tokens = result.hypothesis.tokens;
    if (into.language.empty()) into.language = _conventions.language_of(result.language);

    const Decoding decoding{offset, result.temperature, result.hypothesis.score,
                            compression_ratio(_vocabulary.decode(tokens)), result.no_speech};
    const auto close = [&](Phrase phrase, double end) {
      phrase.end = end;
      phrase.decoding = decoding;
      phrase.text = _vocabulary.decode(phrase.tokens);
      if (!phrase.text.empty() && phrase.begin < seconds) into.phrases.push_back(std::move(phrase));
    };
    Phrase phrase{.begin = offset};
    for (const Token token : tokens) {
      if (ids.is_timestamp(token)) {
        const double time = offset + ids.seconds_of(token);
        close(std::exchange(phrase, {.begin = time}), time);
      } else {
        phrase.tokens.push_back(token);
      }
    }
    const bool has_closed_last =
        tokens.size() > 1 && ids.is_timestamp(tokens.back()) && !ids.is_timestamp(tokens.end()[-2]);
    const bool goes_on = !has_closed_last && phrase.begin >= offset + least_rest_seconds &&
                         phrase.begin + least_rest_seconds <= seconds;
    into.is_doubtful =
        into.is_doubtful || (goes_on ? repeats_itself(_vocabulary.decode(tokens)) : loops(result));
    if (goes_on) return phrase.begin;
    close(std::move(phrase), seconds);
    return std::nullopt;
  }

  const speech::Recogniser& _network;
  Vocabulary _vocabulary;
  const WhisperConventions& _conventions;
  TranscriptionOptions _usual;
  search::Options _search;
  bool _falls_back;
  WordTimer _time_words;
};

}  // namespace

std::unique_ptr<Transcriber> make_whisper_transcriber(const speech::Recogniser& network,
                                                      Vocabulary vocabulary,
                                                      const WhisperConventions& conventions,
                                                      const Settings& settings, bool is_as_pretrained) {
  return std::make_unique<WhisperTranscriber>(network, std::move(vocabulary), conventions, settings,
                                              read_settings<DecodeSettings>(settings), is_as_pretrained);
}

}  // namespace zoo::asr
