#include "plugins/asr/live/raw_audio.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "plugins/asr/audio/mixer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr int blocks_per_second = 25;
constexpr std::size_t max_wav_header_bytes = std::size_t{1} << 20U;
constexpr std::uint32_t max_raw_channels = 64;

/// An input that may take any time to give its next bytes.
class Tap {
 public:
  Tap(const InputFile& input, std::stop_token stop)
      : _name(input.name),
        _stop(std::move(stop)),
        // Standard input may be a socket, which cannot be opened again.
        _descriptor(input.path == "/dev/stdin"
                        ? dup(STDIN_FILENO)
                        : open(input.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (_descriptor < 0) throw failure();
  }
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;
  ~Tap() { close(_descriptor); }

  bool is_terminal() const { return isatty(_descriptor) != 0; }

  /// Fewer only at the end.
  std::string read(std::size_t count) {
    std::string bytes(count, '\0');
    std::size_t filled = 0;
    while (filled < count && !_has_ended && !_stop.stop_requested()) {
      if (pollfd watched{_descriptor, POLLIN, 0}; poll(&watched, 1, 100) <= 0) continue;
      const ssize_t got = ::read(_descriptor, &bytes[filled], count - filled);
      if (got < 0 && errno != EINTR && errno != EAGAIN) throw failure();
      _has_ended = got == 0;
      filled += std::max<ssize_t>(got, 0);
    }
    bytes.resize(filled);
    return bytes;
  }

 private:
  InputError failure() const {
    const std::error_code error(errno, std::generic_category());
    return InputError(cat("cannot read ", _name, ": ", error.message(), '.'));
  }

  std::string _name;
  std::stop_token _stop;
  int _descriptor;
  bool _has_ended = false;
};

struct SampleLayout {
  std::uint32_t rate = 0;
  std::uint32_t channels = 0;
  SampleFormat format = SampleFormat::S16;

  bool operator==(const SampleLayout&) const = default;

  std::size_t sample_bytes() const {
    if (format == SampleFormat::U8) return 1;
    if (format == SampleFormat::S16) return 2;
    return format == SampleFormat::S24 ? 3 : 4;
  }
};

std::uint32_t number_in(std::string_view little_endian) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < little_endian.size(); ++i) {
    number |= std::uint32_t{static_cast<unsigned char>(little_endian[i])} << (8 * i);
  }
  return number;
}

float sample_in(std::string_view bytes, SampleFormat format) {
  constexpr std::uint32_t sign_bit = 1U << 31U;
  const std::uint32_t bits = number_in(bytes) << (32 - (8 * bytes.size()));
  if (format != SampleFormat::F32) {
    const auto value = std::bit_cast<std::int32_t>(format == SampleFormat::U8 ? bits ^ sign_bit : bits);
    return static_cast<float>(value) / static_cast<float>(sign_bit);
  }
  const auto value = std::bit_cast<float>(bits);
  if (std::isnan(value) || std::abs(value) > 100) {
    throw InputError(cat("a sample is ", value, ", far from -1 to 1. Check live.format."));
  }
  return value;
}

InputError needs_ffmpeg(const std::string& fault, const LiveSettings& settings) {
  return InputError(cat(fault, ". Live audio is raw samples, as from: ffmpeg -i FILE -f s16le -ac 1 -ar ",
                        settings.rate.value_or(0), " -"));
}

/// From a WAV file's chunk "fmt ". Nothing unless the samples are plain ones.
std::optional<SampleLayout> layout_in(std::string_view chunk) {
  constexpr std::uint32_t extensible = 0xFFFE;
  if (chunk.size() < 16) return std::nullopt;
  const bool is_extensible = number_in(chunk.substr(0, 2)) == extensible && chunk.size() >= 26;
  const std::uint32_t coding = number_in(chunk.substr(is_extensible ? 24 : 0, 2));
  const std::uint32_t channels = number_in(chunk.substr(2, 2));
  if (channels == 0 || channels > max_raw_channels) return std::nullopt;
  using enum SampleFormat;
  for (const SampleFormat format : {S16, S24, S32, F32, U8}) {
    const SampleLayout layout{number_in(chunk.substr(4, 4)), channels, format};
    if (std::cmp_equal(coding, format == F32 ? 3 : 1) &&
        std::cmp_equal(number_in(chunk.substr(14, 2)), 8 * layout.sample_bytes()) &&
        std::cmp_equal(number_in(chunk.substr(12, 2)), channels * layout.sample_bytes())) {
      return layout;
    }
  }
  return std::nullopt;
}

/// Reads on from "WAVE" to the first sample. The length is not heeded, since a recorder cannot know it.
std::optional<SampleLayout> read_wav_header(Tap& tap) {
  std::optional<SampleLayout> layout;
  for (std::size_t total = 0;;) {
    const std::string start = tap.read(8);
    if (start.size() < 8) return std::nullopt;
    if (start.starts_with("data")) return layout;
    const std::size_t size = number_in(start.substr(4));
    total += start.size() + size;
    if (total > max_wav_header_bytes) return std::nullopt;
    const std::string chunk = tap.read(size + (size % 2));
    if (start.starts_with("fmt ")) layout = layout_in(chunk);
  }
}

bool starts_a_sound_file(std::string_view start) {
  constexpr std::array marks{"RIFF",  "RIFX",  "riff",  "fLaC",  "OggS",
                             "FORM",  "caff",  ".snd",  "NIST",  "#!AM",
                             "FLV\1", "ID3\2", "ID3\3", "ID3\4", "\x1A\x45\xDF\xA3"};
  return std::ranges::any_of(marks, [&](const char* mark) { return start.starts_with(mark); }) ||
         start.find("ftyp") == 4;
}

/// `start` holds the input's first 12 bytes, and is left with those that are samples.
SampleLayout find_layout(Tap& tap, std::string& start, const std::string& name,
                         const LiveSettings& settings) {
  const auto over = [&](const SampleLayout& usual) {
    return SampleLayout{static_cast<std::uint32_t>(settings.rate.value_or(usual.rate)),
                        static_cast<std::uint32_t>(settings.channels.value_or(usual.channels)),
                        settings.format.value_or(usual.format)};
  };
  if (!(start.starts_with("RIFF") || start.starts_with("RF64")) || !start.ends_with("WAVE")) {
    if (starts_a_sound_file(start)) throw needs_ffmpeg(name + " starts as a sound file does", settings);
    return over({.channels = 1});
  }
  start.clear();
  const std::optional<SampleLayout> stated = read_wav_header(tap);
  if (!stated) {
    throw needs_ffmpeg(name + " has a WAV header that is damaged, or not of plain samples", settings);
  }
  if (over(*stated) != *stated) {
    throw InputError(cat(name, " has a WAV header that says ", stated->rate, " Hz, ",
                         count_of(stated->channels, "channel"), " and ", 8 * stated->sample_bytes(),
                         " bits. Give --live.rate ", stated->rate, ", and no live.channels or live.format."));
  }
  return *stated;
}

}  // namespace

void read_raw_audio(const InputFile& input, const LiveSettings& settings, const std::stop_token& stop,
                    const std::function<void(std::span<const float>)>& deliver) {
  Tap tap(input, stop);
  if (tap.is_terminal()) throw InputError(input.name + " is a terminal. Pipe a recorder's samples into it.");
  std::string bytes = tap.read(12);
  if (bytes.empty()) throw InputError(input.name + " is empty. Did the recorder start?");
  const SampleLayout layout = find_layout(tap, bytes, input.name, settings);

  // Blocks are all of one size, so that the result does not depend on how the bytes arrive.
  const std::size_t width = layout.sample_bytes();
  const std::size_t block_bytes = width * layout.channels * (layout.rate / blocks_per_second);
  Mixer mixer;
  for (bool is_last = false; !is_last; bytes.clear()) {
    bytes += tap.read(block_bytes - bytes.size());
    is_last = bytes.size() < block_bytes;
    std::vector<float> block(bytes.size() / (width * layout.channels) * layout.channels);
    for (std::size_t i = 0; i < block.size(); ++i) {
      block[i] = sample_in(std::string_view(bytes).substr(i * width, width), layout.format);
    }
    std::vector<float> samples;
    if (!block.empty()) {
      mixer.add(block, static_cast<int>(layout.rate), static_cast<int>(layout.channels), samples);
    }
    if (is_last) mixer.flush(samples);
    deliver(samples);
  }
}

}  // namespace zoo::asr
