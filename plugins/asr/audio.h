#pragma once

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
};

/// Gives any format that libsndfile reads as 16 kHz mono, a piece at a time. Failure is an InputError.
class AudioReader {
 public:
  /// `name` is for messages.
  AudioReader(const Clip& clip, const std::string& name);
  AudioReader(const AudioReader&) = delete;
  AudioReader& operator=(const AudioReader&) = delete;
  ~AudioReader();

  /// Appends to `samples` until it has `size` or more. False if the audio ended first.
  bool fill(std::vector<float>& samples, std::size_t size);

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

/// As 16-bit WAV.
void write_audio(const std::filesystem::path& file, const std::vector<float>& samples);

}  // namespace zoo::asr
