#include "plugins/asr/records.h"

#include <array>
#include <map>

#include "plugins/asr/accounts.h"
#include "plugins/asr/pauses.h"
#include "zoo/log.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo::asr {
namespace {

/// Attention's time and memory grow with the square of this.
constexpr double max_seconds_with_loss = 60;
constexpr std::int64_t whisper_prompt_tokens = 4;
constexpr std::size_t utterances_per_thread = 16;

using RecordHeader = std::array<std::int64_t, 6>;

class UtteranceEncoder {
 public:
  struct Outcome {
    std::string refusal;  // For the account.
    std::string detail;
    Coverage coverage;
    std::optional<CachedUtterance>
        cached;  // Evaluation keeps even what was refused, to count its words as lost.
  };

  UtteranceEncoder(const ModelSettings& settings, Purpose purpose, const Frontend& frontend,
                   const Spelling& spelling)
      : _settings(settings),
        _is_training(purpose == Purpose::Training),
        _frontend(frontend),
        _spelling(spelling) {}

  Outcome operator()(const Utterance& utterance) const {
    Outcome outcome;
    CachedUtterance cached{.id = utterance.id, .text = utterance.text.value_or(""), .clip = utterance.clip};
    std::vector<float> samples;
    try {
      if (!utterance.clip.file.empty()) outcome.coverage = read(utterance.clip, samples);
      outcome.detail = outcome.coverage.fault;
    } catch (const InputError& error) {
      outcome = {"unreadable", error.what()};
      samples.clear();
    }
    if (utterance.clip.file.empty()) outcome.refusal = "without a recording";
    if (!utterance.text) return {"without a transcript", "", outcome.coverage};

    const bool fits = samples.size() <= most_samples();
    cached.tokens = _spelling.encode(cached.text);
    const auto seconds = fits ? static_cast<double>(samples.size()) / sample_rate
                              : outcome.coverage.heard + outcome.coverage.lost;
    cached.seconds = fits && is_silent(samples) ? 0 : seconds;
    if (outcome.refusal.empty() && fits && std::ssize(cached.tokens) <= most_tokens()) {
      cached.frames = _frontend(samples);
    }
    if (_is_training && outcome.refusal.empty()) {
      outcome.refusal = outcome.detail.empty() ? why_not_learnt(cached, fits) : "damaged";
    }
    if (!_is_training || outcome.refusal.empty()) outcome.cached = std::move(cached);
    return outcome;
  }

 private:
  std::size_t most_samples() const {
    const double learnt = _settings.max_seconds;
    const double scored = _settings.is_whisper() ? whisper_seconds : std::max(learnt, max_seconds_with_loss);
    return static_cast<std::size_t>((_is_training ? learnt : scored) * sample_rate);
  }

  std::int64_t most_tokens() const {
    return _settings.is_whisper() ? speech::whisper_text_places - whisper_prompt_tokens
                                  : (1 << token_bits) - 2;
  }

  /// Keeps little more than `most_samples`, and only measures the rest.
  Coverage read(const Clip& clip, std::vector<float>& samples) const {
    AudioReader reader(clip, clip.file);
    bool goes_on = reader.fill(samples, most_samples() + 1);
    for (std::vector<float> rest; goes_on; rest.clear()) goes_on = reader.fill(rest, sample_rate);
    return reader.coverage();
  }

  const char* why_not_learnt(const CachedUtterance& cached, bool fits) const {
    const std::int64_t tokens = std::ssize(cached.tokens);
    if (tokens == 0) return "with an empty transcript";
    if (tokens > _settings.max_tokens) return "over data.max_tokens";
    if (!fits) return "over data.max_duration";
    if (tokens > most_tokens()) return "with a transcript too long to learn";
    if (cached.seconds == 0) return "without any sound";
    const bool is_too_short =
        _settings.has_ctc() && cached.frames.size(0) < _frontend.least_frames_for(cached.tokens);
    return is_too_short ? "too short for CTC to spell its transcript" : "";
  }

  const ModelSettings& _settings;
  bool _is_training;
  const Frontend& _frontend;
  const Spelling& _spelling;
};

/// Says once what became of a corpus.
class CorpusReport {
 public:
  explicit CorpusReport(const std::string& name) : _name(name), _accounts(name) {}

  void add(const Utterance& utterance, const UtteranceEncoder::Outcome& outcome) {
    const auto example = [&] { return outcome.detail.empty() ? quote(utterance.id) : outcome.detail; };
    if (outcome.refusal.empty()) {
      _accounts.use(outcome.coverage);
      _has_any = true;
      if (!outcome.detail.empty()) _faults["scored on what is left of them"].add(example);
      if (outcome.cached && !outcome.cached->has_loss()) _without_loss.add(example);
    } else {
      _accounts.leave_out(outcome.refusal, outcome.coverage);
      _faults[(outcome.cached ? "every word counts as an error, " : "left out, ") + outcome.refusal].add(
          example);
    }
  }

  void finish() const {
    for (const auto& [what, tally] : _faults) tally.report(_name, what, "utterance");
    _without_loss.report(_name, "too long for the loss and token_accuracy, but in all other scores",
                         "utterance", Severity::Info);
    if (!_has_any) throw InputError(_name + " has no usable examples.");
  }

 private:
  std::string _name;
  AudioAccounts _accounts;
  std::map<std::string, Tally> _faults;
  Tally _without_loss;
  bool _has_any = false;
};

std::uint64_t hash_of_name(const std::string& name) {
  std::uint64_t hash = 0;
  for (const char c : name) hash = Random({hash, static_cast<std::uint64_t>(c)}).next();
  return hash;
}

RecordCache::Summary summary_of(const CachedUtterance& cached, std::uint64_t speaker, double frame_rate) {
  const double seconds =
      cached.has_loss() ? static_cast<double>(cached.frames.size(0)) / frame_rate : cached.seconds;
  return {static_cast<float>(seconds),
          static_cast<std::uint32_t>((speaker << token_bits) +
                                     (cached.has_loss() ? cached.tokens.size() + 1 : 0))};
}

}  // namespace

std::string CachedUtterance::to_record() const {
  const RecordHeader header{frames.size(0), frames.size(1),   std::ssize(tokens),
                            std::ssize(id), std::ssize(text), frames.element_size()};
  const std::array times{clip.offset, clip.duration.value_or(-1), seconds};
  std::string record;
  put_values(record, header.data(), header.size());
  if (has_loss()) put_values(record, static_cast<const char*>(frames.const_data_ptr()), frames.nbytes());
  put_values(record, tokens.data(), tokens.size());
  put_values(record, times.data(), times.size());
  return record + id + text + clip.file.native();
}

CachedUtterance CachedUtterance::from_record(std::string_view record) {
  RecordHeader header{};
  std::array<double, 3> times{};
  take_values(record, header.data(), header.size());
  const auto [rows, bins, token_count, id_size, text_size, element_size] = header;
  CachedUtterance utterance{at::empty({rows, bins}, element_size == 2 ? at::kHalf : at::kFloat),
                            std::vector<Token>(token_count)};
  take_values(record, static_cast<char*>(utterance.frames.data_ptr()), utterance.frames.nbytes());
  take_values(record, utterance.tokens.data(), utterance.tokens.size());
  take_values(record, times.data(), times.size());
  utterance.id = record.substr(0, id_size);
  utterance.text = record.substr(id_size, text_size);
  utterance.clip = {record.substr(id_size + text_size), times[0],
                    times[1] < 0 ? std::nullopt : std::optional(times[1])};
  utterance.seconds = times[2];
  return utterance;
}

std::uint64_t CachedUtterance::hash_of_frames() const {
  return std::hash<std::string_view>()({static_cast<const char*>(frames.const_data_ptr()), frames.nbytes()});
}

void encode_utterances(const std::string& name, std::span<const Utterance> utterances, Purpose purpose,
                       const ModelSettings& settings, const Frontend& frontend, const Spelling& spelling,
                       const RecordCache::Add& add) {
  const UtteranceEncoder encode(settings, purpose, frontend, spelling);
  CorpusReport report(name);
  std::map<std::uint64_t, std::uint64_t> groups_by_sound;
  while (!utterances.empty()) {
    const auto block = utterances.first(std::min(utterances.size(), utterances_per_thread * thread_count()));
    utterances = utterances.subspan(block.size());
    std::vector<UtteranceEncoder::Outcome> outcomes(block.size());
    parallel_parts(block.size(), thread_count(), [&](std::size_t, std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) outcomes[i] = encode(block[i]);
    });
    for (std::size_t i = 0; i < block.size(); ++i) {
      report.add(block[i], outcomes[i]);
      const std::optional<CachedUtterance>& cached = outcomes[i].cached;
      if (!cached) continue;
      // Without a speaker, a recording is a group of its own, together with its copies.
      const std::uint64_t group =
          block[i].speaker.empty()
              ? groups_by_sound.emplace(cached->hash_of_frames(), hash_of_name(cached->id)).first->second
              : hash_of_name(block[i].speaker);
      add(cached->to_record(), summary_of(*cached, group, frontend.frame_rate()));
    }
  }
  report.finish();
}

}  // namespace zoo::asr
