#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace zoo::asr {

constexpr std::int64_t sample_rate = 16'000;

/// A recording, or a part of one.
struct Clip {
  std::filesystem::path file;
  double offset = 0;  ///< In seconds, as is `duration`.
  std::optional<double> duration;
  std::optional<int> track;    ///< Among the sound tracks, from 0. Without it, the default one.
  std::optional<int> channel;  ///< From 0. Without it, all are mixed.
  std::string track_language;  ///< Chooses the track by its tag, in place of `track`.
};

/// How much of a clip could be read, in seconds.
struct Coverage {
  double heard = 0;
  double lost = 0;
  std::string fault;  ///< A sentence that says what is missing. Empty if that is too little to hold a word.
};

/// Gives the sound of any audio or video file as 16 kHz mono, a piece at a time. It goes on after damage,
/// with silence in its place. A file of which nothing can be heard is an InputError.
class AudioReader {
 public:
  /// `name` is for messages.
  AudioReader(const Clip& clip, const std::string& name);
  AudioReader(AudioReader&&) noexcept;
  AudioReader& operator=(AudioReader&&) noexcept;
  ~AudioReader();

  /// Appends to `samples` until it has `size` or more. False if the audio ended first.
  bool fill(std::vector<float>& samples, std::size_t size);

  /// So far.
  Coverage coverage() const;

  /// Starts on another clip, once this one has ended. False unless that soon follows in the same sound, so
  /// that decoding on to it is quicker than a new reader's seek.
  bool go_on_to(const Clip& clip);

 private:
  friend int count_channels(const Clip& clip, const std::string& name);

  class Impl;
  std::unique_ptr<Impl> _impl;
};

/// At the clip's start. It reads the file, so a pipe is of no use afterwards.
int count_channels(const Clip& clip, const std::string& name);

/// As 16-bit WAV.
void write_audio(const std::filesystem::path& file, const std::vector<float>& samples);

}  // namespace zoo::asr
