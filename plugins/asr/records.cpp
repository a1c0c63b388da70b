#include "plugins/asr/records.h"

#include <array>
#include <map>
#include <utility>

#include "plugins/asr/accounts.h"
#include "plugins/asr/pauses.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/parallel.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// Attention's time and memory grow with the square of this.
constexpr double max_seconds_with_loss = 60;
constexpr std::int64_t whisper_prompt_tokens = 4;
constexpr std::size_t utterances_per_job = 8;

using RecordHeader = std::array<std::int64_t, 9>;

/// What there is to hear of a clip.
struct ClipSound {
  std::vector<float> samples;
  Coverage coverage;
  std::string error;  // Set if it is unreadable.
};

/// Reads clips one after another, and decodes a file only once for segments that are in order.
class ClipReader {
 public:
  /// Keeps little more than `most_samples`, and only measures the rest.
  ClipSound read(const Clip& clip, std::size_t most_samples) {
    if (clip.file.empty()) return {};
    try {
      if (!_reader || !_reader->go_on_to(clip)) _reader = std::make_unique<AudioReader>(clip, clip.file);
      ClipSound sound;
      bool goes_on = _reader->fill(sound.samples, most_samples + 1);
      for (std::vector<float> rest; goes_on; rest.clear()) goes_on = _reader->fill(rest, sample_rate);
      sound.coverage = _reader->coverage();
      return sound;
    } catch (const InputError& error) {
      _reader.reset();
      return {.error = error.what()};
    }
  }

 private:
  std::unique_ptr<AudioReader> _reader;
};

/// To open and seek in most formats is to read much of the file. In these two it is not, so their segments
/// can be read on all threads.
bool is_read_in_order(std::span<const Utterance> utterances, std::size_t i) {
  const std::filesystem::path& file = utterances[i].clip.file;
  const std::string ending = fold(file.extension().native());
  const bool is_shared = (i > 0 && utterances[i - 1].clip.file == file) ||
                         (i + 1 < utterances.size() && utterances[i + 1].clip.file == file);
  return is_shared && ending != ".wav" && ending != ".flac";
}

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

  std::size_t most_samples() const {
    const double learnt = _settings.max_seconds;
    const double scored = _settings.is_whisper() ? whisper_seconds : std::max(learnt, max_seconds_with_loss);
    return static_cast<std::size_t>((_is_training ? learnt : scored) * sample_rate);
  }

  Outcome operator()(const Utterance& utterance, const ClipSound& sound) const {
    Outcome outcome = sound.error.empty() ? Outcome{"", sound.coverage.fault, sound.coverage}
                                          : Outcome{"unreadable", sound.error};
    CachedUtterance cached{.id = utterance.id, .text = utterance.text.value_or(""), .clip = utterance.clip};
    const std::vector<float>& samples = sound.samples;
    if (utterance.clip.file.empty()) outcome.refusal = "without a recording";
    if (!utterance.text) return {"without a transcript", "", outcome.coverage};

    const bool fits = samples.size() <= most_samples();
    cached.tokens = _spelling.encode(cached.text);
    const auto seconds = fits ? static_cast<double>(samples.size()) / sample_rate
                              : outcome.coverage.heard + outcome.coverage.lost;
    cached.seconds = fits && is_silent(samples) ? 0 : seconds;
    if (outcome.refusal.empty() && fits && std::ssize(cached.tokens) <= most_tokens()) {
      cached.frames = _frontend(samples, at::kCPU);
    }
    if (_is_training && outcome.refusal.empty()) {
      outcome.refusal = outcome.detail.empty() ? why_not_learnt(cached, fits) : "damaged";
    }
    if (!_is_training || outcome.refusal.empty()) outcome.cached = std::move(cached);
    return outcome;
  }

 private:
  std::int64_t most_tokens() const {
    return _settings.is_whisper() ? speech::whisper_text_places - whisper_prompt_tokens
                                  : (1 << token_bits) - 2;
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
  const RecordHeader header{frames.size(0),
                            frames.size(1),
                            std::ssize(tokens),
                            std::ssize(id),
                            std::ssize(text),
                            frames.element_size(),
                            clip.track.value_or(-1),
                            clip.channel.value_or(-1),
                            std::ssize(clip.track_language)};
  const std::array times{clip.offset, clip.duration.value_or(-1), seconds};
  std::string record;
  put_values(record, header.data(), header.size());
  if (has_loss()) put_values(record, static_cast<const char*>(frames.const_data_ptr()), frames.nbytes());
  put_values(record, tokens.data(), tokens.size());
  put_values(record, times.data(), times.size());
  return record + id + text + clip.track_language + clip.file.native();
}

CachedUtterance CachedUtterance::from_record(std::string_view record) {
  RecordHeader header{};
  std::array<double, 3> times{};
  take_values(record, header.data(), header.size());
  const auto [rows, bins, token_count, id_size, text_size, element_size, track, channel, language_size] =
      header;
  CachedUtterance utterance{at::empty({rows, bins}, element_size == 2 ? at::kHalf : at::kFloat),
                            std::vector<Token>(token_count)};
  take_values(record, static_cast<char*>(utterance.frames.data_ptr()), utterance.frames.nbytes());
  take_values(record, utterance.tokens.data(), utterance.tokens.size());
  take_values(record, times.data(), times.size());
  utterance.id = record.substr(0, id_size);
  utterance.text = record.substr(id_size, text_size);
  record.remove_prefix(id_size + text_size);
  utterance.clip = {record.substr(language_size),      times[0],
                    unless_negative<double>(times[1]), unless_negative<int>(track),
                    unless_negative<int>(channel),     std::string(record.substr(0, language_size))};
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
  const auto store = [&](const Utterance& utterance, const UtteranceEncoder::Outcome& outcome) {
    report.add(utterance, outcome);
    const std::optional<CachedUtterance>& cached = outcome.cached;
    if (!cached) return;
    // Without a speaker, a recording is a group of its own, together with its copies.
    const std::uint64_t group =
        utterance.speaker.empty()
            ? groups_by_sound.emplace(cached->hash_of_frames(), hash_of_name(cached->id)).first->second
            : hash_of_name(utterance.speaker);
    add(cached->to_record(), summary_of(*cached, group, frontend.frame_rate()));
  };
  ClipReader in_order;
  std::size_t next = 0;
  run_in_order(thread_count(), [&]() -> OrderedJob {
    if (next == utterances.size()) return {};
    const std::size_t first = next;
    std::vector<std::optional<ClipSound>> sounds(std::min(utterances.size() - first, utterances_per_job));
    for (std::optional<ClipSound>& sound : sounds) {
      if (is_read_in_order(utterances, next)) {
        sound = in_order.read(utterances[next].clip, encode.most_samples());
      }
      ++next;
    }
    const auto own = utterances.subspan(first, sounds.size());
    return [&, own, sounds = std::move(sounds)]() mutable {
      std::vector<UtteranceEncoder::Outcome> outcomes(own.size());
      for (std::size_t i = 0; i < own.size(); ++i) {
        std::optional<ClipSound> sound = std::move(sounds[i]);
        if (!sound) sound = ClipReader().read(own[i].clip, encode.most_samples());
        outcomes[i] = encode(own[i], *sound);
      }
      return [&store, own, outcomes = std::move(outcomes)] {
        for (std::size_t i = 0; i < own.size(); ++i) store(own[i], outcomes[i]);
      };
    };
  });
  report.finish();
}

}  // namespace zoo::asr
