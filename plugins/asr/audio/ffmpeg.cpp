extern "C" {
#include <libswresample/swresample.h>
}

#include <cmath>
#include <utility>

#include "plugins/asr/audio/decoder.h"
#include "plugins/asr/audio/demuxer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double least_pause = 0.1;    // Less is a clock's jitter.
constexpr double longest_pause = 600;  // More is a clock that was set anew.
constexpr double codec_padding = 0.4;  // What a header may count beyond the sound.
constexpr double least_worth_seeking = 10;
constexpr double run_up = 1;  // A decoder needs some packets before it gives the true samples.

constexpr int most_mp3_frame_bytes = 2881;

class FfmpegDecoder : public Decoder {
 public:
  FfmpegDecoder(const Part& part, const Clip& clip, double from, const std::string& name)
      : _demuxer(part, clip, name) {
    const AVCodecParameters& parameters = *_demuxer.track().codecpar;
    const AVCodec* codec = avcodec_find_decoder(parameters.codec_id);
    _codec.reset(avcodec_alloc_context3(codec));
    if (!_codec || !_frame) throw std::bad_alloc();
    avcodec_parameters_to_context(_codec.get(), &parameters);
    _codec->pkt_timebase = _demuxer.track().time_base;
    if (parameters.codec_id == AV_CODEC_ID_FLAC) _codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    if (avcodec_open2(_codec.get(), codec, nullptr) < 0) {
      throw InputError(
          cat(name, " cannot be read: its sound is coded as ", avcodec_get_name(parameters.codec_id), '.'));
    }
    if (parameters.sample_rate < Block::least_rate) {
      throw InputError(cat(name, " has only ", parameters.sample_rate, " samples a second."));
    }
    _has_frame = receive();
    if (_has_frame && !part.stream && from - _clock >= least_worth_seeking) seek(from - run_up);
  }

  Block next() override {
    Block block;
    while (_has_frame) {
      const int channels = _frame->ch_layout.nb_channels;
      if (block.samples.empty()) {
        block = {_clock, _follows_loss, _frame->sample_rate, channels};
      } else if (_follows_gap || block.rate != _frame->sample_rate || block.channels != channels ||
                 block.frames() >= Block::usual_frames) {
        break;
      }
      append_frame(block.samples);
      _clock += frame_seconds();
      _has_frame = receive();
    }
    return block.samples.empty() ? Block{_clock + lost_at_end(), /*follows_loss=*/true} : block;
  }

 private:
  double frame_seconds() const { return static_cast<double>(_frame->nb_samples) / _frame->sample_rate; }

  std::optional<double> frame_time() const {
    if (_frame->pts == AV_NOPTS_VALUE) return std::nullopt;
    return static_cast<double>(_frame->pts) * av_q2d(_demuxer.track().time_base);
  }

  /// At the rate of what was decoded.
  double seconds_in(std::int64_t bytes) const {
    return static_cast<double>(bytes) * _good_seconds /
           static_cast<double>(std::max<std::int64_t>(_good_bytes, 1));
  }

  void seek(double seconds) {
    if (!frame_time()) return;
    const double origin = frame_time().value_or(0) - _clock;
    if (!_demuxer.seek(origin + seconds)) return;
    avcodec_flush_buffers(_codec.get());
    _next_position.reset();
    _has_frame = receive();
    _clock = (_has_frame ? frame_time().value_or(origin + seconds) : origin + seconds) - origin;
    _follows_loss = true;  // Should it have landed too late.
  }

  /// The next frame that can be decoded, with the clock set to its start.
  bool receive() {
    for (int status = 0; (status = avcodec_receive_frame(_codec.get(), _frame.get())) != AVERROR_EOF;) {
      if (status == AVERROR(EAGAIN)) {
        feed();
      } else if (status < 0 || _frame->sample_rate < Block::least_rate || _frame->ch_layout.nb_channels < 1) {
        _bad_bytes += std::exchange(_packet_bytes, 0);
      } else {
        place_frame();
        return true;
      }
    }
    return false;
  }

  void feed() {
    const AVPacket* packet = _demuxer.next();
    _packet_bytes = packet != nullptr ? packet->size : 0;
    // In a bare stream, what is not a frame is passed over without a word.
    if (packet != nullptr && _demuxer.is("aac")) {
      _bad_bytes += std::max<std::int64_t>(packet->pos - _next_position.value_or(packet->pos), 0);
      _next_position = packet->pos + packet->size;
    }
    const bool is_junk = _demuxer.is("mp3") && _packet_bytes > most_mp3_frame_bytes;
    if (!is_junk && avcodec_send_packet(_codec.get(), packet) >= 0) return;
    // Zeros that end an MP3 packet have no frame after them, so they only pad the file.
    while (_demuxer.is("mp3") && _packet_bytes > 0 && packet->data[_packet_bytes - 1] == 0) --_packet_bytes;
    _bad_bytes += std::exchange(_packet_bytes, 0);
  }

  void place_frame() {
    if (_good_seconds == 0) _due = _demuxer.start();
    _good_bytes += std::exchange(_packet_bytes, 0);
    _good_seconds += frame_seconds();
    // The stamps of a bare stream only count its frames.
    const bool is_bare = _demuxer.is("mp3") || _demuxer.is("aac");
    const std::optional<double> time = is_bare ? std::nullopt : frame_time();
    const double jump = time && _due && *time - *_due <= longest_pause ? *time - *_due : 0;
    const bool is_true_jump = jump >= least_pause || (jump > 0 && _bad_bytes > 0);
    const double gap = is_true_jump ? jump : seconds_in(_bad_bytes);
    if (time || _due) _due = time.value_or(_due.value_or(0) + gap) + frame_seconds();
    _follows_loss = _bad_bytes > 0 || _demuxer.has_stumbled() || _demuxer.is("flac");
    _follows_gap = gap > 0;
    _bad_bytes = 0;
    _clock += gap;
  }

  double lost_at_end() const {
    const double slack = _demuxer.is("flac") ? 0.01 : codec_padding;
    const double short_by = _demuxer.promised().value_or(0) - _clock;
    // A video's sound may end before its pictures do.
    const double missing = _demuxer.is("flac")
                               ? short_by
                               : std::min(_demuxer.missing_seconds() + seconds_in(_bad_bytes), short_by);
    if (missing > slack) return missing;
    // What follows all that was promised is a tag.
    const bool is_fulfilled = _clock + slack >= _demuxer.promised().value_or(INFINITY);
    return seconds_in(_demuxer.unread_bytes() + (is_fulfilled ? 0 : _bad_bytes));
  }

  void append_frame(std::vector<float>& samples) {
    const int channels = _frame->ch_layout.nb_channels;
    if (const std::pair layout(_frame->format, channels); layout != _converted) {
      // It only turns samples into interleaved floats, so their order and rate are of no account.
      AVChannelLayout unnamed{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = channels};
      SwrContext* made = nullptr;
      swr_alloc_set_opts2(&made, &unnamed, AV_SAMPLE_FMT_FLT, Block::least_rate, &unnamed,
                          static_cast<AVSampleFormat>(_frame->format), Block::least_rate, 0, nullptr);
      _converter.reset(made);
      if (made == nullptr || swr_init(made) < 0) {
        throw InputError(cat("a recording has ", channels, " channels, and 64 are the most."));
      }
      _converted = layout;
    }
    const std::size_t before = samples.size();
    samples.resize(before + (static_cast<std::size_t>(_frame->nb_samples) * channels));
    auto* into = reinterpret_cast<std::uint8_t*>(samples.data() + before);
    swr_convert(_converter.get(), &into, _frame->nb_samples,
                const_cast<const std::uint8_t**>(_frame->extended_data), _frame->nb_samples);
  }

  Demuxer _demuxer;
  Owned<AVCodecContext, avcodec_free_context> _codec;
  Owned<AVFrame, av_frame_free> _frame{av_frame_alloc()};
  Owned<SwrContext, swr_free> _converter;
  std::pair<int, int> _converted;  // Its sample format and channels.

  // Of the frame that waits.
  bool _has_frame = false;
  bool _follows_gap = false;
  bool _follows_loss = false;
  double _clock = 0;

  std::optional<double> _due;  // The next frame's stamp, if nothing is missing.
  std::optional<std::int64_t> _next_position;
  std::int64_t _packet_bytes = 0;  // In the decoder.
  std::int64_t _bad_bytes = 0;     // Since the last frame.
  std::int64_t _good_bytes = 0;
  double _good_seconds = 0;
};

std::unique_ptr<Decoder> open_with_ffmpeg(const Part& part, const Clip& clip, double from,
                                          const std::string& name) {
  return std::make_unique<FfmpegDecoder>(part, clip, from, name);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const FfmpegLibrary zoo_ffmpeg{open_with_ffmpeg};

}  // namespace zoo::asr
