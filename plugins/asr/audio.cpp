#include "plugins/asr/audio.h"

#include <sndfile.h>
#include <soxr.h>
#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

constexpr sf_count_t frames_at_once = 16'384;
constexpr int least_rate = 1'000;

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

}  // namespace

struct AudioReader::Impl {
  std::string name;
  SF_INFO info{};
  SoundFile file{nullptr, &sf_close};
  std::unique_ptr<soxr, decltype(&soxr_delete)> resampler{nullptr, &soxr_delete};
  sf_count_t frames_left = SF_COUNT_MAX;
  bool has_duration = false;
  bool has_ended = false;

  std::vector<float> read_mono() {
    const sf_count_t wanted = std::min(frames_at_once, frames_left);
    std::vector<float> samples(wanted * info.channels);
    const sf_count_t count = sf_readf_float(file.get(), samples.data(), wanted);
    if (sf_error(file.get()) != SF_ERR_NO_ERROR) {
      throw InputError(cat(name, " is damaged or cut short: ", sf_strerror(file.get())));
    }
    frames_left -= count;
    // Listings round their times, so a little may be missing.
    if (count < wanted && has_duration && frames_left > info.samplerate / 2) {
      throw InputError(cat(name, " ends ", static_cast<double>(frames_left) / info.samplerate,
                           " s before its segment does."));
    }
    for (sf_count_t frame = 0; frame < count; ++frame) {
      const auto first = samples.begin() + (frame * info.channels);
      samples[frame] =
          std::accumulate(first, first + info.channels, 0.0F) / static_cast<float>(info.channels);
      if (!std::isfinite(samples[frame])) throw InputError(name + " has samples that are not numbers.");
    }
    samples.resize(count);
    return samples;
  }
};

AudioReader::AudioReader(const Clip& clip, const std::string& name)
    : _impl(std::make_unique<Impl>(Impl{name})) {
  SF_INFO& info = _impl->info;
  {
    static std::mutex mutex;  // libsndfile keeps the reason for a failed open in a global.
    const std::scoped_lock lock(mutex);
    _impl->file.reset(sf_open(clip.file.c_str(), SFM_READ, &info));
    if (!_impl->file) {
      throw InputError(cat(name, " cannot be read as WAV, FLAC, MP3, Ogg or Opus: ", sf_strerror(nullptr)));
    }
  }
  if (info.samplerate < least_rate) {
    throw InputError(cat(name, " has only ", info.samplerate, " samples a second."));
  }
  if (clip.offset > 0 &&
      sf_seek(_impl->file.get(), std::llround(clip.offset * info.samplerate), SEEK_SET) < 0) {
    throw InputError(cat(name, " ends before ", clip.offset, " s."));
  }
  _impl->has_duration = clip.duration.has_value();
  if (clip.duration) _impl->frames_left = std::llround(*clip.duration * info.samplerate);
  if (info.samplerate == sample_rate) return;
  _impl->resampler.reset(soxr_create(info.samplerate, sample_rate, 1, nullptr, nullptr, nullptr, nullptr));
  if (!_impl->resampler) throw InputError(cat(name, " cannot be resampled from ", info.samplerate, " Hz."));
}

AudioReader::~AudioReader() = default;

bool AudioReader::fill(std::vector<float>& samples, std::size_t size) {
  while (samples.size() < size && !_impl->has_ended) {
    const std::vector<float> piece = _impl->read_mono();
    if (!_impl->resampler) {
      samples.insert(samples.end(), piece.begin(), piece.end());
      _impl->has_ended = piece.empty();
      continue;
    }
    // No input tells the resampler to give up what it has held back.
    const std::size_t before = samples.size();
    const std::size_t room = (piece.size() * sample_rate / _impl->info.samplerate) + frames_at_once;
    std::size_t made = 0;
    samples.resize(before + room);
    soxr_process(_impl->resampler.get(), piece.empty() ? nullptr : piece.data(), piece.size(), nullptr,
                 &samples[before], room, &made);
    samples.resize(before + made);
    _impl->has_ended = piece.empty() && made == 0;
  }
  return samples.size() >= size;
}

void write_audio(const std::filesystem::path& file, const std::vector<float>& samples) {
  SF_INFO info{.samplerate = sample_rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
  const SoundFile sound(sf_open(file.c_str(), SFM_WRITE, &info), &sf_close);
  if (!sound || sf_writef_float(sound.get(), samples.data(), std::ssize(samples)) != std::ssize(samples)) {
    throw std::runtime_error("cannot write " + file.native());
  }
}

}  // namespace zoo::asr
