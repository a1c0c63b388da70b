#include "plugins/asr/listening.h"

#include <cstddef>
#include <map>

#include "plugins/asr/voice/packed_window.h"
#include "plugins/asr/voice/settings.h"
#include "zoo/device.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/parallel.h"

namespace zoo::asr {
namespace {

constexpr std::size_t excerpts_at_once = 16;

struct Hearing {
  std::span<const float> samples;  ///< Nothing is heard in none.
  TranscriptionOptions options;
};

/// Those with the same options share a batch.
std::vector<Recognition> hear(const Listener& listener, std::span<const Hearing> hearings) {
  std::vector<at::Tensor> frames(hearings.size());
  const at::Device device = compute_device();
  parallel_parts(frames.size(), device.is_cpu() ? part_count(frames.size(), 1) : 1,
                 [&](std::size_t, std::size_t begin, std::size_t end) {
                   for (std::size_t i = begin; i < end; ++i) {
                     if (!hearings[i].samples.empty()) {
                       frames[i] = listener.frontend(hearings[i].samples, device);
                     }
                   }
                 });
  std::map<TranscriptionOptions, std::vector<std::size_t>> batches;
  for (std::size_t i = 0; i < hearings.size(); ++i) {
    if (frames[i].defined()) batches[hearings[i].options].push_back(i);
  }
  std::vector<Recognition> all(hearings.size());
  for (const auto& [options, places] : batches) {
    std::vector<at::Tensor> own;
    own.reserve(places.size());
    for (const std::size_t place : places) own.push_back(std::move(frames[place]));
    const transformer::Sequences features = listener.frontend.pack(std::exchange(own, {}));
    std::vector<Recognition> heard = (*listener.transcriber)(features, options);
    for (std::size_t i = 0; i < heard.size(); ++i) all[places[i]] = std::move(heard[i]);
  }
  return all;
}

/// The words' times tell which piece of a filled window each is from.
Hearing hearing_of(const Excerpt& excerpt, const Cutting& cutting) {
  if (excerpt.splices.empty() && is_silent(excerpt.samples)) return {};
  Hearing hearing{excerpt.samples, excerpt.options};
  if (cutting.fills_windows && !excerpt.splices.empty()) hearing.options.has_word_times = true;
  return hearing;
}

}  // namespace

Cutting with_voice_settings(Cutting cutting, const Settings& settings) {
  const auto voice = read_settings<VoiceSettings>(settings);
  const auto is_given = [&](const char* key) {
    return settings.has(key) && settings.entry(key).origin.is_users();
  };
  if (voice.detects) cutting.detection = *voice.detects ? Detection::Always : Detection::Never;
  if (cutting.detection == Detection::Never && is_given("decode.voice_threshold")) {
    throw InputError(settings.locate("decode.voice_threshold") +
                     ": has no effect, since this model is not known to have learnt from speech. Add "
                     "--decode.voice_activity true.");
  }
  cutting.voice_threshold = voice.threshold;
  if (!voice.mixes_languages) return cutting;
  if (settings.has("decode.language") && settings.text("decode.language") != "detect") {
    throw InputError(settings.locate("decode.mixed_languages") +
                     ": needs decode.language to be auto or detect.");
  }
  cutting.fills_windows = false;
  cutting.cuts_at_every_pause = true;
  if (cutting.detection == Detection::WhenLong) cutting.detection = Detection::Always;
  return cutting;
}

Stretch Splitter::next() {
  return std::visit([](auto& splitter) { return splitter.next(); }, _kind);
}

Coverage Splitter::coverage() const {
  return std::visit([](const auto& splitter) { return splitter.coverage(); }, _kind);
}

double Excerpt::time_of(double seconds_into_samples) const {
  return seconds_into_samples + delay_at(seconds_into_samples, splices);
}

Splitter Listener::open(const Clip& clip, const std::string& name) const {
  if (cutting.detection != Detection::Never) return Splitter(VoiceSplitter(clip, name, cutting));
  return Splitter(PauseSplitter(clip, name, cutting.max_seconds, cutting.fills_windows));
}

Excerpt Listener::next(Splitter& splitter, TranscriptionOptions options) const {
  Stretch stretch = splitter.next();
  const bool is_cut = !stretch.is_whole_clip();
  options.has_timestamps = options.has_timestamps || (is_cut && cutting.times_when_needed);
  options.is_excerpt = is_cut && cutting.marks_excerpts;
  return {.transcript = {.begin = stretch.begin,
                         .end = stretch.end,
                         .is_last = stretch.is_last,
                         .speech = std::move(stretch.speech)},
          .samples = std::move(stretch.samples),
          .options = std::move(options),
          .splices = std::move(stretch.splices)};
}

std::vector<Transcript> Listener::transcribe(std::span<const Excerpt* const> excerpts) const {
  std::vector<Hearing> hearings;
  hearings.reserve(excerpts.size());
  for (const Excerpt* excerpt : excerpts) hearings.push_back(hearing_of(*excerpt, cutting));
  std::vector<Recognition> heard = hear(*this, hearings);

  std::vector<PackedWindow> windows;
  windows.reserve(excerpts.size());
  for (std::size_t i = 0; i < excerpts.size(); ++i) {
    const PackedWindow& window = windows.emplace_back(excerpts[i]->samples, excerpts[i]->splices,
                                                      std::move(heard[i].phrases), vocabulary);
    hearings[i].samples = window.passed_over();
    hearings[i].options.language = heard[i].language;
  }
  std::vector<Recognition> heard_again = hear(*this, hearings);

  std::vector<Transcript> transcripts;
  transcripts.reserve(excerpts.size());
  for (std::size_t i = 0; i < excerpts.size(); ++i) {
    Transcript& transcript = transcripts.emplace_back(excerpts[i]->transcript);
    if (excerpts[i]->samples.empty()) continue;
    if (!heard_again[i].is_doubtful) windows[i].fill_in(std::move(heard_again[i].phrases));
    transcript.heard = std::move(heard[i]);
    transcript.heard.phrases = windows[i].phrases();
    if (excerpts[i]->options.has_word_times) continue;
    for (Phrase& phrase : transcript.heard.phrases) phrase.words.clear();
  }
  return transcripts;
}

std::string Listener::text_of(const Clip& clip) const {
  Splitter splitter = open(clip, clip.file);
  std::string text;
  for (bool has_ended = false; !has_ended;) {
    std::vector<Excerpt> excerpts;
    excerpts.reserve(excerpts_at_once);
    std::vector<const Excerpt*> batch;
    while (batch.size() < excerpts_at_once && !has_ended) {
      batch.push_back(&excerpts.emplace_back(next(splitter, transcriber->options_for({}))));
      has_ended = batch.back()->transcript.is_last;
    }
    run_in_pieces(batch.size(), batch.size(), [&](std::size_t begin, std::size_t end) {
      for (const Transcript& part : transcribe(std::span(batch).subspan(begin, end - begin))) {
        part.heard.append_to(text);
      }
    });
  }
  return text;
}

bool Listener::alters_short(const Clip& clip) const {
  if (cutting.detection != Detection::Always) return false;
  const Stretch first = open(clip, clip.file).next();
  return !first.is_whole_clip() || first.samples.empty() || first.is_levelled;
}

}  // namespace zoo::asr
