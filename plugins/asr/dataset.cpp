#include "plugins/asr/dataset.h"

#include "plugins/asr/audio/settings.h"
#include "plugins/asr/augmenter.h"
#include "plugins/asr/records.h"
#include "zoo/cached_dataset.h"
#include "zoo/packing.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

/// A row of "clips".
enum ClipColumn : std::uint8_t { Offset, Duration, Track, Channel, Seconds, Frames, ClipColumns };

class UtteranceDataset : public CachedDataset {
 public:
  UtteranceDataset(std::vector<RecordCache> corpora, std::vector<RecordCache> hashes,
                   const std::shared_ptr<const Frontend>& frontend, const Augmenter::Options& augmentation,
                   const Spelling& spelling)
      : CachedDataset(std::move(corpora)),
        _hashes(std::move(hashes)),
        _frontend(frontend),
        _prompt(spelling.prompt),
        _end(spelling.end) {
    if (const speech::MelConfig* mel = frontend->mel()) _augmenter.emplace(augmentation, *mel);
  }

  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    if (unit != "tokens") return Dataset::count(unit, examples);
    double tokens = 0;
    for (const ExampleId example : examples) {
      const std::uint32_t own = summary(example).tag % (1U << token_bits);
      if (own > 0) tokens += static_cast<double>(own + _prompt.size() - 1);
    }
    return tokens;
  }

  std::uint64_t group(ExampleId example) const override { return summary(example).tag >> token_bits; }

  std::uint64_t content(ExampleId example) const override {
    std::size_t index = example;
    for (const RecordCache& hashes : _hashes) {
      if (index < hashes.size()) return std::stoull(hashes.read(index));
      index -= hashes.size();
    }
    return Dataset::content(example);
  }

  std::string locate(ExampleId example) const override {
    return quote(CachedUtterance::from_record(record(example)).id);
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batch batch;
    std::vector<at::Tensor> frames;
    PackedTargets targets;
    std::vector<double> clips;
    for (const ExampleId example : examples) {
      CachedUtterance utterance = CachedUtterance::from_record(record(example));
      if (augmentation && _augmenter) {
        const auto [seed, epoch] = *augmentation;
        utterance.frames = (*_augmenter)(utterance.frames, _frontend->least_frames_for(utterance.tokens),
                                         epoch, Random({seed, epoch, example}));
      } else if (!augmentation) {
        batch.texts["reference"].push_back(utterance.text);
        const Clip& clip = utterance.clip;
        batch.texts["file"].push_back(clip.file);
        batch.texts["track_language"].push_back(clip.track_language);
        clips.insert(clips.end(),
                     {clip.offset, clip.duration.value_or(-1), static_cast<double>(clip.track.value_or(-1)),
                      static_cast<double>(clip.channel.value_or(-1)), utterance.seconds,
                      static_cast<double>(utterance.frames.size(0))});
      }
      if (!utterance.has_loss()) continue;
      frames.push_back(utterance.frames);
      utterance.tokens.push_back(_end);
      targets.add(_prompt, utterance.tokens);
    }
    if (!augmentation) batch.on_cpu["clips"] = at::tensor(clips, at::kDouble);
    if (frames.empty()) return batch;

    const transformer::Sequences features = _frontend->pack(frames);
    batch.tensors["features"] = features.rows;
    batch.on_cpu["frame_counts"] = at::tensor(features.spans.lengths());
    targets.store(batch);
    return batch;
  }

 private:
  std::vector<RecordCache> _hashes;  // Of each record's frames; apart, so that they are quick to read.
  std::shared_ptr<const Frontend> _frontend;
  std::optional<Augmenter> _augmenter;  // A network that hears samples masks its own frames.
  std::vector<Token> _prompt;
  Token _end;
};

/// Reading every recording to see whether it changed would take as long as preparing it again.
std::string stamp_of(const Listing& listing) {
  std::uint64_t stamp = listing.other_files.size();
  for (const auto& [id, clip, text, speaker] : listing.utterances) {
    std::error_code ignored;
    const std::string facts =
        cat(id, clip.file, std::hexfloat, clip.offset, clip.duration.value_or(-1), ' ',
            clip.track.value_or(-1), ' ', clip.channel.value_or(-1), clip.track_language, text.value_or("\n"),
            '\n', speaker, '\n', std::filesystem::file_size(clip.file, ignored),
            std::filesystem::last_write_time(clip.file, ignored).time_since_epoch().count());
    stamp = Random({stamp, std::hash<std::string>()(facts)}).next();
  }
  return cat(stamp);
}

void hash_frames(const RecordCache& records, const RecordCache::Add& add) {
  for (std::size_t index = 0; index < records.size(); ++index) {
    add(std::to_string(CachedUtterance::from_record(records.read(index)).hash_of_frames()), {});
  }
}

}  // namespace

std::unique_ptr<Dataset> load_utterances(const Inputs& inputs, Purpose purpose, const Settings& settings,
                                         const std::shared_ptr<const Frontend>& frontend,
                                         const Spelling& spelling, const std::filesystem::path& cache_dir) {
  const auto model = read_settings<ModelSettings>(settings);
  const auto audio = read_settings<AudioSettings>(settings);
  std::vector<RecordCache> corpora;
  std::vector<RecordCache> hashes;
  for (const Corpus& corpus : inputs) {
    const InputFile& input = corpus.at("audio");
    Listing listing = list_transcribed(corpus);
    for (Utterance& utterance : listing.utterances) utterance.clip = audio.apply(std::move(utterance.clip));
    if (std::ranges::none_of(listing.utterances,
                             [](const Utterance& utterance) { return utterance.text.has_value(); })) {
      // Then only its speakers are scored.
      if (purpose != Purpose::Training && corpus.contains("turns")) continue;
      throw InputError(cat(input.name, " has no transcripts. ", where_transcripts_go));
    }
    listing.report(input);
    std::vector<std::string> key{spelling.cache_key,
                                 cat("asr utterances 4 ", static_cast<int>(purpose), model.has_ctc()),
                                 input.name, stamp_of(listing),
                                 cat(std::hexfloat, model.max_seconds, ' ', model.max_tokens, ' ',
                                     model.normalises_text, model.has_centred_features, model.network.bins)};
    corpora.emplace_back(cache_dir, key, [&](const RecordCache::Add& add) {
      encode_utterances(input.name, listing.utterances, purpose, model, *frontend, spelling, add);
    });
    if (purpose != Purpose::Training || settings.has("data.valid.audio")) continue;
    key.emplace_back("hashes");
    hashes.emplace_back(cache_dir, key,
                        [&](const RecordCache::Add& add) { hash_frames(corpora.back(), add); });
  }
  return std::make_unique<UtteranceDataset>(std::move(corpora), std::move(hashes), frontend,
                                            model.augmentation, spelling);
}

transformer::Sequences features_of(const Batch& batch) {
  return {batch.tensors.at("features"), ops::Ragged(batch.on_cpu.at("frame_counts"))};
}

transformer::Sequences targets_of(const Batch& batch) {
  return {batch.tensors.at("target"), ops::Ragged(batch.on_cpu.at("target_lengths"))};
}

std::vector<BatchedRecording> recordings_in(const Batch& batch) {
  std::vector<BatchedRecording> recordings;
  const double* row = batch.on_cpu.at("clips").const_data_ptr<double>();
  std::size_t sequence = 0;
  std::int64_t first = 0;
  for (const std::string& file : batch.texts.at("file")) {
    recordings.push_back(
        {{file, row[Offset], unless_negative<double>(row[Duration]), unless_negative<int>(row[Track]),
          unless_negative<int>(row[Channel]), batch.texts.at("track_language")[recordings.size()]},
         row[Seconds]});
    if (row[Frames] > 0) {
      recordings.back().frames = batch.tensors.at("features").narrow(0, first, std::llround(row[Frames]));
      recordings.back().sequence = sequence;
      first += batch.on_cpu.at("frame_counts").const_data_ptr<std::int64_t>()[sequence++];
    }
    row += ClipColumns;
  }
  return recordings;
}

}  // namespace zoo::asr
