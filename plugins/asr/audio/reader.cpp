#include <cmath>
#include <iomanip>
#include <tuple>
#include <utility>

#include "plugins/asr/audio.h"
#include "plugins/asr/audio/decoder.h"
#include "plugins/asr/audio/mixer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double rounding_error = 0.001;
constexpr double shortest_word = 0.1;
constexpr double listings_rounding = 0.5;
constexpr double longest_decoded_past = 300;

constexpr float most_overload = 16;
constexpr std::ptrdiff_t least_overloaded_samples = 800;  // Fewer are a click.

/// A file of more bytes is not just a header.
constexpr std::int64_t most_header_bytes = 16 << 10;

std::string in_seconds(double seconds) {
  return cat(std::fixed, std::setprecision(1), seconds, " s");
}

}  // namespace

/// Times are in seconds from the file's start.
class AudioReader::Impl {
 public:
  Impl(const Clip& clip, const std::string& name) : _clip(clip), _name(name) {
    set_bounds(clip);
    std::variant<ByteRange, Pipe> opened = open_bytes(clip.file, name);
    if (Pipe* pipe = std::get_if<Pipe>(&opened)) {
      _part.stream = stream_first_part(*pipe);
      if (!_part.stream) _file = pipe->spool();
    } else {
      _file = std::get<ByteRange>(opened);
    }
    if (clip.track.value_or(0) == 0 && clip.track_language.empty()) {
      _decoder = open_with_sndfile(_file, _begin, clip.duration.has_value());
    }
    if (!_decoder) start_ffmpeg();
  }

  bool go_on_to(const Clip& clip) {
    const auto sound_of = [](const Clip& one) {
      return std::tie(one.file, one.track, one.channel, one.track_language);
    };
    const double gap = clip.offset - _now;
    if (!_decoder || !has_ended() || sound_of(clip) != sound_of(_clip) || gap < -rounding_error ||
        gap > longest_decoded_past) {
      return false;
    }
    set_bounds(clip);
    _heard = _lost = 0;
    _fault.clear();
    _is_cut_short = false;
    return true;
  }

  int channels() {
    while (_decoder && _block.samples.empty()) fetch_block();
    return std::max(_block.channels, 1);
  }

  bool fill(std::vector<float>& samples, std::size_t size) {
    const std::size_t before = samples.size();
    while (samples.size() < size && !has_ended()) {
      if (_silence > 0) {
        const std::int64_t count = std::min(_silence, sample_rate);
        samples.resize(samples.size() + count);
        _silence -= count;
      } else if (_block.samples.empty()) {
        fetch_block();
      } else if (_block.begin > _now + rounding_error) {
        bridge_gap(samples);
      } else {
        play_block(samples);
      }
    }
    if (has_ended()) _mixer.flush(samples);
    bring_to_scale(std::span(samples).subspan(before));
    return samples.size() >= size;
  }

  Coverage coverage() const {
    const bool is_whole = _fault.empty() || (_lost < shortest_word && !_is_cut_short);
    const std::string amount =
        _lost < shortest_word ? "" : cat(", and ", in_seconds(_lost), " could not be heard");
    return {_heard, _lost, is_whole ? "" : cat(_name, ' ', _fault, amount, '.')};
  }

 private:
  void set_bounds(const Clip& clip) {
    _now = _begin = clip.offset;
    _end = clip.offset + clip.duration.value_or(INFINITY);
  }

  bool has_ended() const { return !_decoder || (_silence == 0 && _now + rounding_error >= _end); }

  /// A script may have saved 16, 24 or 32-bit integers as floats, whose full scale is 1.
  void bring_to_scale(std::span<float> sound) {
    const auto is_beyond = [&](float sample) { return std::abs(sample) > most_overload * _full_scale; };
    while (std::ranges::count_if(sound, is_beyond) > least_overloaded_samples && _full_scale < 0x1p31F) {
      _full_scale *= _full_scale == 1 ? 0x1p15F : 0x1p8F;
    }
    if (_full_scale == 1) return;
    for (float& sample : sound) sample /= _full_scale;
  }

  /// From the file's start, passing over what has been heard.
  void start_ffmpeg() {
    _reached = 0;
    _is_with_ffmpeg = true;
    if (!_part.stream) _part = first_part(_file);
    _decoder = ffmpeg_library().open(_part, _clip, _part.rest.size() == 0 ? _begin : 0, _name);
  }

  void lose(double seconds, const char* how) {
    if (seconds <= rounding_error) return;
    if (_lost < shortest_word && !_is_cut_short) _fault = cat(how, " at ", in_seconds(_now));
    _lost += seconds;
  }

  void fetch_block() {
    _block = _decoder->next();
    _block.begin += _part_begin;
    if (_block.samples.empty()) {
      end_part();
      return;
    }
    _reached = _block.begin + (static_cast<double>(_block.frames()) / _block.rate);
  }

  void bridge_gap(std::vector<float>& samples) {
    const double gap = std::min(_block.begin, _end) - _now;
    if (_block.follows_loss) {
      lose(gap, "is damaged");
    } else {
      _heard += gap;
    }
    _mixer.flush(samples);
    _silence = std::llround(gap * sample_rate);
    _now += gap;
  }

  void mix(std::span<const float> sound, std::vector<float>& samples) {
    if (!_clip.channel) {
      _mixer.add(sound, _block.rate, _block.channels, samples);
      return;
    }
    const int channel = *_clip.channel;
    std::vector<float> own(sound.size() / _block.channels);
    if (channel < _block.channels) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i] = sound[(i * _block.channels) + channel];
      _has_met_channel = true;
    } else if (_has_met_channel) {
      const double seconds = static_cast<double>(own.size()) / _block.rate;
      lose(seconds, "has fewer channels");
      _heard -= seconds;
    } else {
      throw InputError(cat(_name, " has ", count_of(_block.channels, "channel"), ", so there is no channel ",
                           channel + 1, '.'));
    }
    _mixer.add(own, _block.rate, 1, samples);
  }

  void play_block(std::vector<float>& samples) {
    const double past = _now - _block.begin;
    const std::int64_t first = past > rounding_error ? std::llround(past * _block.rate) : 0;
    const std::int64_t count =
        std::llround(std::min(static_cast<double>(_block.frames() - first), (_end - _now) * _block.rate));
    if (count > 0) {
      const auto sound = std::span(_block.samples).subspan(first * _block.channels, count * _block.channels);
      double broken = 0;
      for (float& sample : sound) {
        if (std::isfinite(sample)) continue;
        sample = 0;
        broken += 1.0 / _block.rate / _block.channels;
      }
      lose(broken, "has samples that are not numbers");
      mix(sound, samples);
      _heard += (static_cast<double>(count) / _block.rate) - (broken > rounding_error ? broken : 0);
      _now += static_cast<double>(count) / _block.rate;
    }
    // What is left of it may belong to the next clip.
    if (count <= 0 || first + count == _block.frames()) _block.samples.clear();
  }

  void end_part() {
    if (!_is_with_ffmpeg) {
      // libsndfile may have met something odd, or seen only the first part of a segment's file.
      if (_block.follows_loss || (std::isfinite(_end) && _now + listings_rounding < _end)) {
        start_ffmpeg();
      } else {
        end_file();
      }
      return;
    }
    if (_part.stream) {
      _streamed_bytes = _part.stream->drain();
      _part = _part.stream->finish();
      _file = _part.rest;
    }
    if (_part.rest.size() == 0 || _reached + rounding_error >= _now) {
      lose(std::min(_block.begin + _part.missing_seconds, _end) - _now, "is damaged or cut short");
      if (_part.is_cut_short && _lost < shortest_word) _fault = "is cut short at " + in_seconds(_now);
      _is_cut_short = _is_cut_short || _part.is_cut_short;
    }
    _part_begin = _reached;
    for (ByteRange rest = _part.rest; rest.size() > 0; rest = _part.rest) {
      _part = first_part(rest);
      try {
        _decoder = ffmpeg_library().open(_part, _clip, 0, _name);
        return;
      } catch (const InputError&) {
        lose(_reached * static_cast<double>(_part.bytes.size()) /
                 static_cast<double>(_streamed_bytes + _file.size() - rest.size()),
             "is damaged");
      }
    }
    end_file();
  }

  void end_file() {
    _decoder.reset();
    if (_heard == 0 && _begin > 0) throw InputError(cat(_name, " ends before ", _begin, " s."));
    if (_heard == 0 && (_lost >= shortest_word || _streamed_bytes + _file.size() > most_header_bytes)) {
      throw InputError(_name + " cannot be read: none of its sound can be decoded.");
    }
    const double unaccounted = _end - _begin - _heard - _lost;
    if (std::isfinite(_end) && unaccounted > listings_rounding) {
      lose(unaccounted, "ends before its segment does,");
    }
  }

  Clip _clip;
  std::string _name;
  ByteRange _file;  // Of a pipe that is streamed, what follows its first part.
  std::int64_t _streamed_bytes = 0;
  double _begin = 0;
  double _end = 0;
  double _now = 0;
  std::unique_ptr<Decoder> _decoder;  // Null at the file's end.
  bool _is_with_ffmpeg = false;
  Part _part{_file, _file};
  double _part_begin = 0;
  double _reached = 0;  // By the decoder.

  std::int64_t _silence = 0;  // Samples that come before the block.
  Block _block;
  Mixer _mixer;
  float _full_scale = 1;
  bool _has_met_channel = false;

  double _heard = 0;
  double _lost = 0;
  std::string _fault;
  bool _is_cut_short = false;
};

AudioReader::AudioReader(const Clip& clip, const std::string& name)
    : _impl(std::make_unique<Impl>(clip, name)) {}

AudioReader::AudioReader(AudioReader&&) noexcept = default;
AudioReader& AudioReader::operator=(AudioReader&&) noexcept = default;
AudioReader::~AudioReader() = default;

bool AudioReader::fill(std::vector<float>& samples, std::size_t size) {
  return _impl->fill(samples, size);
}

Coverage AudioReader::coverage() const {
  return _impl->coverage();
}

bool AudioReader::go_on_to(const Clip& clip) {
  return _impl->go_on_to(clip);
}

int count_channels(const Clip& clip, const std::string& name) {
  return AudioReader(clip, name)._impl->channels();
}

}  // namespace zoo::asr
