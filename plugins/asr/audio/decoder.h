#pragma once

#include <memory>
#include <vector>

#include "plugins/asr/audio.h"
#include "plugins/asr/audio/parts.h"

namespace zoo::asr {

/// Sound as it is stored. Each block may have another rate and other channels.
struct Block {
  static constexpr std::int64_t usual_frames = 16'384;
  static constexpr int least_rate = 1'000;

  double begin = 0;           ///< In seconds from the part's start.
  bool follows_loss = false;  ///< Whether a gap before it is damage, and not a pause in the recording.
  int rate = 0;
  int channels = 0;
  std::vector<float> samples;  ///< Interleaved. With none, this is the end, and `begin` is when that was due.

  std::int64_t frames() const { return std::ssize(samples) / channels; }
};

class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual Block next() = 0;
};

/// Loading FFmpeg takes 60 ms and 25 MB, so libsndfile reads WAV and FLAC as far as nothing is amiss: its end
/// then `follows_loss`. Null for any other file. Blocks start at `from` seconds, or before.
std::unique_ptr<Decoder> open_with_sndfile(const ByteRange& file, double from, bool is_segment);

/// All that libzoo_ffmpeg offers.
struct FfmpegLibrary {
  /// It heeds only the track of `clip`. Throws an InputError that starts with `name`.
  std::unique_ptr<Decoder> (*open)(const Part& part, const Clip& clip, double from, const std::string& name);
};

/// Loads it the first time.
const FfmpegLibrary& ffmpeg_library();

}  // namespace zoo::asr
