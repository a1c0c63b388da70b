#include "models/speech/whisper_search.h"

#include <algorithm>
#include <cmath>

#include "models/ops/fused.h"
#include "models/ops/scores.h"
#include "zoo/device.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::speech {
namespace {

using search::Token;

constexpr double latest_first_timestamp = 1;  // In seconds.

/// What the rules need to know of a hypothesis.
struct TokenHistory {
  std::int64_t length = 0;
  Token last = 0;
  Token before_last = 0;
  Token latest_timestamp = 0;
};

float log_sum_exp(std::span<const float> logits) {
  return ops::kernels::best_kernels().log_sum_exp(logits.data(), std::ssize(logits));
}

std::span<float> row_of(const at::Tensor& logits, std::int64_t row) {
  return {ops::rows_of(logits)[row], static_cast<std::size_t>(logits.size(1))};
}

/// Feeds the prompt, and then holds the decoder to Whisper's rules.
class WhisperSteps : public search::StepModel {
 public:
  WhisperSteps(search::StepModel& decoder, const WhisperTokens& tokens, const WhisperRequest& request,
               std::size_t inputs)
      : results(inputs, {.language = request.language.value_or(0), .temperature = request.temperature}),
        _decoder(decoder),
        _tokens(tokens),
        _request(request) {
    std::vector<Token> banned = tokens.suppressed;
    banned.insert(banned.end(), tokens.suppressed_first.begin(), tokens.suppressed_first.end());
    _banned = to_device(at::tensor(banned, at::kLong));
  }

  /// With a decoder of its own, which sees no context: that would pass its language on.
  void detect_languages(search::StepModel& decoder) {
    note_languages(decoder.step(rows_with(_tokens.start), false).scores.to(at::kCPU, at::kFloat));
  }

  search::Step step(std::span<const search::Row> rows, bool /*with_attention*/) override {
    const bool is_first = _histories.empty();
    const at::Tensor logits = is_first ? run_prompt() : logits_of(rows);
    std::vector<TokenHistory> histories(rows.size());
    std::vector<ops::AllowedTokens> allowed(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!is_first) histories[i] = extended(_histories[rows[i].parent], rows[i].token);
      allowed[i] = allowed_after(histories[i], logits.size(1));
    }
    ops::restrict_scores(logits, allowed, _banned);
    _histories = std::move(histories);
    return {.scores = logits};
  }

  std::vector<WhisperResult> results;

 private:
  at::Tensor logits_of(std::span<const search::Row> rows) {
    return _decoder.step(rows, false).scores.to(at::kFloat);
  }

  std::vector<search::Row> rows_with(Token token) const {
    std::vector<search::Row> rows(results.size());
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = {i, i, token};
    return rows;
  }

  /// From the logits that follow the start, where none is known yet.
  void note_languages(const at::Tensor& logits) {
    for (std::int64_t i = 0; i < std::ssize(results); ++i) {
      if (results[i].language != 0) continue;
      const std::span<float> own = row_of(logits, i).subspan(_tokens.start + 1, _tokens.languages);
      results[i].language = _tokens.start + 1 + (std::ranges::max_element(own) - own.begin());
    }
  }

  /// The logits of the first token after it.
  at::Tensor run_prompt() {
    if (!_request.context.empty()) _decoder.prefill(rows_with(_tokens.previous), _request.context);
    at::Tensor logits = logits_of(rows_with(_tokens.start));
    const at::Tensor on_host = logits.cpu();
    for (std::int64_t i = 0; i < std::ssize(results); ++i) {
      const std::span<float> own = row_of(on_host, i);
      results[i].no_speech = std::exp(own[_tokens.no_speech] - log_sum_exp(own));
    }

    std::vector<Token> rest;
    if (_tokens.languages > 0) rest.push_back(_request.translates ? _tokens.translate : _tokens.transcribe);
    if (!_request.has_timestamps) rest.push_back(_tokens.no_timestamps);
    if (_tokens.languages > 0) {
      note_languages(on_host);
      std::vector<search::Row> languages = rows_with(0);
      for (search::Row& row : languages) row.token = results[row.input].language;
      _decoder.prefill(languages, std::span(rest).first(rest.size() - 1));
    }
    return rest.empty() ? logits : logits_of(rows_with(rest.back()));
  }

  TokenHistory extended(const TokenHistory& history, Token token) const {
    return {history.length + 1, token, history.last,
            _tokens.is_timestamp(token) ? token : history.latest_timestamp};
  }

  /// Timestamps open and close each phrase, and never go back.
  ops::AllowedTokens allowed_after(const TokenHistory& history, Token vocabulary) const {
    ops::AllowedTokens allowed{
        .end = _tokens.end + 1,
        .banned = history.length == 0 ? _banned.numel() : std::ssize(_tokens.suppressed)};
    if (!_request.has_timestamps) return allowed;
    if (history.length == 0) {
      allowed.end = 0;
      allowed.rivals_begin = _tokens.no_timestamps + 1;
      const Token choices = 1 + std::llround(latest_first_timestamp / WhisperTokens::seconds_per_timestamp);
      allowed.rivals_end = std::min(allowed.rivals_begin + choices, vocabulary);
      return allowed;
    }
    const bool is_after_timestamp = _tokens.is_timestamp(history.last);
    if (is_after_timestamp && (history.length == 1 || _tokens.is_timestamp(history.before_last))) {
      return allowed;
    }
    if (is_after_timestamp) allowed.begin = _tokens.end;  // It has closed a phrase.
    allowed.rivals_begin =
        std::max(history.latest_timestamp + (is_after_timestamp ? 0 : 1), _tokens.no_timestamps + 1);
    allowed.rivals_end = vocabulary;
    return allowed;
  }

  search::StepModel& _decoder;
  const WhisperTokens& _tokens;
  const WhisperRequest& _request;
  at::Tensor _banned;                    // Those that are suppressed, and then those that are so at first.
  std::vector<TokenHistory> _histories;  // By row.
};

/// Leaves of each row only a drawn token, with its log-probability. It draws on the CPU.
class SampledSteps : public search::StepModel {
 public:
  SampledSteps(search::StepModel& model, double temperature) : _model(model), _temperature(temperature) {}

  search::Step step(std::span<const search::Row> rows, bool with_attention) override {
    search::Step own = _model.step(rows, with_attention);
    own.scores = own.scores.cpu();
    std::vector<std::uint64_t> hashes(rows.size());
    parallel_parts(
        rows.size(), part_count(rows.size(), 2), [&](std::size_t, std::int64_t begin, std::int64_t end) {
          for (std::int64_t i = begin; i < end; ++i) {
            if (rows[i].parent != search::Row::none) {
              hashes[i] = Random({_hashes[rows[i].parent], static_cast<std::uint64_t>(rows[i].token)}).next();
            }
            draw(row_of(own.scores, i), own.is_final, hashes[i]);
          }
        });
    _hashes = std::move(hashes);
    return {.scores = own.scores, .is_final = true};
  }

 private:
  void draw(std::span<float> logits, bool is_final, std::uint64_t hash) const {
    const float normaliser = is_final ? 0 : log_sum_exp(logits);
    const float top = std::ranges::max(logits);
    const auto weight = [&](float logit) {
      return std::exp(static_cast<double>(logit - top) / _temperature);
    };
    double left = 0;
    for (const float logit : logits) left += weight(logit);
    left *= Random({hash, static_cast<std::uint64_t>(100 * _temperature)}).uniform();
    for (float& logit : logits) {
      const bool is_drawn = left >= 0 && (left -= weight(logit)) < 0;
      logit = is_drawn ? logit - normaliser : -INFINITY;
    }
  }

  search::StepModel& _model;
  double _temperature;
  std::vector<std::uint64_t> _hashes;  // By row, of its tokens.
};

}  // namespace

std::vector<WhisperResult> whisper_search(const Decoder& decoder, const Sequences& memory,
                                          std::span<const search::Input> inputs, const WhisperTokens& tokens,
                                          const WhisperRequest& request, const search::PhraseBias& bias) {
  const std::unique_ptr<search::StepModel> plain = decoder.steps(memory);
  WhisperSteps steps(*plain, tokens, request, inputs.size());
  if (tokens.languages > 0 && !request.language && !request.context.empty()) {
    steps.detect_languages(*decoder.steps(memory));
  }
  search::Options options = request.temperature > 0 ? search::Options{.beam_size = 1} : request.options;
  options.end = tokens.end;
  search::BiasedSteps biased(steps, bias, options);
  SampledSteps sampled(biased, request.temperature);
  auto found = request.temperature > 0 ? search::beam_search(sampled, inputs, options)
                                       : search::beam_search(biased, inputs, options);
  for (std::int64_t i = 0; i < std::ssize(found); ++i) {
    WhisperResult& result = steps.results[i];
    result.hypothesis = std::move(found[i].at(0));
    result.bonus = biased.bonus_of(i, result.hypothesis);
    result.hypothesis.score -= result.bonus;
  }
  return std::move(steps.results);
}

}  // namespace zoo::speech
