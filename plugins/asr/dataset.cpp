#include "plugins/asr/dataset.h"

#include <array>
#include <map>

#include "models/speech/ctc.h"
#include "plugins/asr/augmenter.h"
#include "plugins/asr/corpus.h"
#include "plugins/asr/pauses.h"
#include "plugins/asr/settings.h"
#include "zoo/cached_dataset.h"
#include "zoo/log.h"
#include "zoo/parallel.h"

namespace zoo::asr {
namespace {

/// Attention's time grows with the square of this. Prediction splits recordings and has no limit.
constexpr double max_scored_seconds = 600;
constexpr std::int64_t whisper_prompt_tokens = 4;
constexpr std::size_t utterances_per_thread = 16;
constexpr std::uint32_t token_bits = 16;  // Of a record's tag; the others hold its speaker.

struct CachedUtterance {
  using Header = std::array<std::int64_t, 6>;

  std::string to_record() const {
    const Header header{frames.size(0), frames.size(1),    std::ssize(tokens),
                        std::ssize(id), is_silent ? 1 : 0, frames.element_size()};
    std::string record;
    put_values(record, header.data(), header.size());
    put_values(record, static_cast<const char*>(frames.const_data_ptr()), frames.nbytes());
    put_values(record, tokens.data(), tokens.size());
    return record + id + text;
  }

  static CachedUtterance from_record(std::string_view record) {
    Header header{};
    take_values(record, header.data(), header.size());
    CachedUtterance utterance{at::empty({header[0], header[1]}, header[5] == 2 ? at::kHalf : at::kFloat),
                              std::vector<Token>(header[2])};
    take_values(record, static_cast<char*>(utterance.frames.data_ptr()), utterance.frames.nbytes());
    take_values(record, utterance.tokens.data(), utterance.tokens.size());
    utterance.id = record.substr(0, header[3]);
    utterance.text = record.substr(header[3]);
    utterance.is_silent = header[4] != 0;
    return utterance;
  }

  at::Tensor frames;
  std::vector<Token> tokens;  // Without the end.
  std::string id;
  std::string text;
  bool is_silent = false;
};

std::int64_t least_frames_for(const std::vector<Token>& tokens) {
  return speech::Subsampler::frames_needed(speech::ctc_frames_needed(tokens));
}

class UtteranceEncoder {
 public:
  UtteranceEncoder(const Settings& settings, Purpose purpose, const Frontend& frontend,
                   const Vocabulary& vocabulary)
      : _settings(settings),
        _is_training(purpose == Purpose::Training),
        _frontend(frontend),
        _vocabulary(vocabulary) {}

  void run(const std::string& name, std::span<const Utterance> utterances,
           const RecordCache::Add& add) const {
    std::map<std::string, Tally> left_out;
    std::int64_t unknown = 0;
    while (!utterances.empty()) {
      const auto block =
          utterances.first(std::min(utterances.size(), utterances_per_thread * thread_count()));
      utterances = utterances.subspan(block.size());
      std::vector<Outcome> outcomes(block.size());
      parallel_parts(block.size(), thread_count(), [&](std::size_t, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) outcomes[i] = encode(block[i]);
      });
      for (std::size_t i = 0; i < block.size(); ++i) {
        const Outcome& outcome = outcomes[i];
        if (!outcome.refusal.empty()) {
          left_out[outcome.refusal].add(
              [&] { return outcome.detail.empty() ? quote(block[i].id) : outcome.detail; });
          continue;
        }
        const CachedUtterance& cached = outcome.cached;
        unknown += std::ranges::count(cached.tokens, _vocabulary.unknown());
        std::uint64_t speaker = 0;
        for (const char c : block[i].speaker.empty() ? block[i].id : block[i].speaker) {
          speaker = Random({speaker, static_cast<std::uint64_t>(c)}).next();
        }
        add(cached.to_record(),
            {static_cast<float>(static_cast<double>(cached.frames.size(0)) / frames_per_second),
             static_cast<std::uint32_t>((speaker << token_bits) + cached.tokens.size() + 1)});
      }
    }
    for (const auto& [reason, tally] : left_out) tally.report(name, "left out, " + reason, "utterance");
    if (unknown > 0) {
      warn(name, ": the vocabulary lacks characters in ", count_of(unknown, "place"),
           ", which the model cannot write.");
    }
  }

 private:
  struct Outcome {
    std::string refusal;
    std::string detail;
    CachedUtterance cached;
  };

  Outcome encode(const Utterance& utterance) const {
    if (!utterance.text) return {"without a transcript"};
    CachedUtterance cached{.tokens = _vocabulary.encode(target_text(*utterance.text, _settings)),
                           .id = utterance.id,
                           .text = *utterance.text};
    if (_is_training && cached.tokens.empty()) return {"with an empty transcript"};
    if (_is_training &&
        std::ssize(cached.tokens) > _settings.optional_integer("data.max_tokens").value_or(INT64_MAX)) {
      return {"over data.max_tokens"};
    }
    if (std::ssize(cached.tokens) > (is_whisper(_settings)
                                         ? speech::whisper_text_places - whisper_prompt_tokens
                                         : (1 << token_bits) - 2)) {
      return {"with a transcript too long to learn or score"};
    }

    std::vector<float> samples;
    try {
      const double scored = is_whisper(_settings) ? whisper_seconds : max_scored_seconds;
      const double most = _is_training ? _settings.real("data.max_duration") : scored;
      if (AudioReader(utterance.clip, utterance.clip.file)
              .fill(samples, static_cast<std::size_t>(most * sample_rate) + 1)) {
        return {_is_training ? "over data.max_duration"
                             : cat("as over ", most, " s; use zoo predict for those")};
      }
    } catch (const InputError& error) {
      return {"unreadable", error.what()};
    }
    cached.is_silent = is_silent(samples);
    if (_is_training && cached.is_silent) return {"without any sound"};
    cached.frames = _frontend(samples);
    if (_is_training && _settings.real("model.ctc_weight") > 0 &&
        cached.frames.size(0) < least_frames_for(cached.tokens)) {
      return {"too short for CTC to spell its transcript"};
    }
    return {.cached = std::move(cached)};
  }

  const Settings& _settings;
  bool _is_training;
  const Frontend& _frontend;
  const Vocabulary& _vocabulary;
};

class UtteranceDataset : public CachedDataset {
 public:
  UtteranceDataset(std::vector<RecordCache> corpora, const Augmenter& augmenter, const Spelling& spelling)
      : CachedDataset(std::move(corpora)),
        _augmenter(augmenter),
        _prompt(spelling.prompt),
        _end(spelling.vocabulary.end()) {}

  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    if (unit != "tokens") return Dataset::count(unit, examples);
    double tokens = 0;
    for (const ExampleId example : examples) {
      tokens += static_cast<double>((summary(example).tag % (1U << token_bits)) + _prompt.size() - 1);
    }
    return tokens;
  }

  std::uint64_t group(ExampleId example) const override { return summary(example).tag >> token_bits; }
  std::string locate(ExampleId example) const override {
    return quote(CachedUtterance::from_record(record(example)).id);
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batch batch;
    std::vector<at::Tensor> frames;
    std::vector<Token> target;
    std::vector<Token> target_input;
    std::vector<std::int64_t> lengths;
    for (const ExampleId example : examples) {
      const CachedUtterance utterance = CachedUtterance::from_record(record(example));
      frames.push_back(utterance.frames);
      if (augmentation) {
        const auto [seed, epoch] = *augmentation;
        frames.back() = _augmenter(utterance.frames, least_frames_for(utterance.tokens), epoch,
                                   Random({seed, epoch, example}));
      } else {
        batch.texts["reference"].push_back(utterance.text);
        batch.texts["silent"].emplace_back(utterance.is_silent ? "yes" : "");
      }
      std::vector<Token> tokens = _prompt;
      tokens.insert(tokens.end(), utterance.tokens.begin(), utterance.tokens.end());
      target_input.insert(target_input.end(), tokens.begin(), tokens.end());
      target.insert(target.end(), tokens.begin() + 1, tokens.end());
      target.push_back(_end);
      lengths.push_back(std::ssize(tokens));
    }
    const transformer::Sequences features = pack_features(frames);

    batch.tensors = {{"features", features.rows},
                     {"target", at::tensor(target)},
                     {"target_input", at::tensor(target_input)}};
    batch.on_cpu = {{"frame_counts", at::tensor(features.spans.lengths())},
                    {"target_lengths", at::tensor(lengths)}};
    return batch;
  }

 private:
  Augmenter _augmenter;
  std::vector<Token> _prompt;
  Token _end;
};

/// Reading every recording to see whether it changed would take as long as preparing it again.
std::string stamp_of(const std::vector<Utterance>& utterances) {
  std::uint64_t stamp = 0;
  for (const auto& [id, clip, text, speaker] : utterances) {
    std::error_code ignored;
    const std::string facts =
        cat(id, clip.file, std::hexfloat, clip.offset, clip.duration.value_or(-1), text.value_or("\n"), '\n',
            speaker, '\n', std::filesystem::file_size(clip.file, ignored),
            std::filesystem::last_write_time(clip.file, ignored).time_since_epoch().count());
    stamp = Random({stamp, std::hash<std::string>()(facts)}).next();
  }
  return cat(stamp);
}

}  // namespace

std::unique_ptr<Dataset> load_utterances(const Inputs& inputs, Purpose purpose, const Settings& settings,
                                         const Frontend& frontend, const Spelling& spelling,
                                         const std::filesystem::path& cache_dir) {
  std::vector<RecordCache> corpora;
  for (const Corpus& corpus : inputs) {
    const InputFile& input = corpus.at("audio");
    const std::vector<Utterance> utterances = list_utterances(input).utterances;
    if (std::ranges::none_of(utterances,
                             [](const Utterance& utterance) { return utterance.text.has_value(); })) {
      throw InputError(input.name +
                       " has no transcripts. Give a LibriSpeech or Kaldi folder, a NeMo manifest or a Common "
                       "Voice table.");
    }
    std::vector<std::string> key{spelling.cache_key};
    key.insert(key.end(),
               {cat("asr utterances 2 ", static_cast<int>(purpose), settings.real("model.ctc_weight") > 0),
                input.name, stamp_of(utterances)});
    for (const char* name :
         {"data.max_duration", "data.max_tokens", "data.text", "features.kind", "features.bins"}) {
      key.push_back(join(settings.list(name)));
    }
    corpora.emplace_back(cache_dir, key, [&](const RecordCache::Add& add) {
      UtteranceEncoder(settings, purpose, frontend, spelling.vocabulary).run(input.name, utterances, add);
    });
  }
  return std::make_unique<UtteranceDataset>(std::move(corpora), Augmenter(settings, frontend.config()),
                                            spelling);
}

}  // namespace zoo::asr
