#include "plugins/asr/audio/demuxer.h"

#include <algorithm>
#include <vector>

#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr int io_buffer_bytes = 32 << 10;
constexpr int most_failures_in_a_row = 1000;

/// Those that hold their sound themselves. FFmpeg also knows playlists and scripts, which name other files.
constexpr const char* containers =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,gsm,ircam,loas,matroska,mov,mp3,mpc,"
    "mpc8,"
    "mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv,xwma";

/// Demuxers find their way past damage by themselves, and tell only the log.
thread_local bool has_logged_error = false;

/// No picture is decoded, not even to learn its size.
const std::string& audio_decoders() {
  static const std::string names = [] {
    av_log_set_callback([](void*, int level, const char*, va_list) {
      has_logged_error = has_logged_error || level <= AV_LOG_ERROR;
    });
    std::string list;
    for (void* state = nullptr; const AVCodec* codec = av_codec_iterate(&state);) {
      if (codec->type == AVMEDIA_TYPE_AUDIO && av_codec_is_decoder(codec) != 0) list += cat(codec->name, ',');
    }
    return list;
  }();
  return names;
}

AVIOContext* io_for(ByteRange& range) {
  const auto read = [](void* bytes, std::uint8_t* into, int wanted) {
    const auto count = static_cast<int>(static_cast<ByteRange*>(bytes)->read(into, wanted));
    if (count < 0) return AVERROR(EIO);
    return count == 0 ? AVERROR_EOF : count;
  };
  const auto seek = [](void* opaque, std::int64_t offset, int whence) {
    auto& bytes = *static_cast<ByteRange*>(opaque);
    return (whence & AVSEEK_SIZE) != 0 ? bytes.size() : bytes.seek(offset, whence & ~AVSEEK_FORCE);
  };
  return avio_alloc_context(static_cast<std::uint8_t*>(av_malloc(io_buffer_bytes)), io_buffer_bytes, 0,
                            &range, read, nullptr, seek);
}

AVIOContext* io_for(Stream& stream) {
  const auto read = [](void* piped, std::uint8_t* into, int wanted) {
    try {
      const auto count = static_cast<Stream*>(piped)->read(std::span(reinterpret_cast<char*>(into), wanted));
      return count == 0 ? AVERROR_EOF : static_cast<int>(count);
    } catch (const InputError&) {
      return AVERROR(EIO);
    }
  };
  return avio_alloc_context(static_cast<std::uint8_t*>(av_malloc(io_buffer_bytes)), io_buffer_bytes, 0,
                            &stream, read, nullptr, nullptr);
}

std::string tag_of(const AVStream& track, const char* key) {
  const AVDictionaryEntry* entry = av_dict_get(track.metadata, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

/// "2 sound tracks: 1 ('eng', 'Commentary', aac, 2 channels), 2 (ac3, 6 channels)"
std::string describe_tracks(std::span<const AVStream* const> tracks) {
  constexpr std::size_t most_listed = 40;
  std::vector<std::string> entries;
  entries.reserve(tracks.size());
  for (const AVStream* track : tracks) {
    std::string tags;
    for (const std::string& tag : {tag_of(*track, "language"), tag_of(*track, "title")}) {
      if (!tag.empty() && tag != "und") tags += quote(tag) + ", ";
    }
    entries.push_back(cat(entries.size() + 1, " (", tags, avcodec_get_name(track->codecpar->codec_id), ", ",
                          count_of(track->codecpar->ch_layout.nb_channels, "channel"), ')'));
  }
  return cat(count_of(std::ssize(tracks), "sound track"), ": ", join(entries, ", ", most_listed));
}

const AVStream* choose_track(AVFormatContext& format, const Clip& clip, const std::string& name) {
  std::vector<const AVStream*> tracks;
  std::vector<const AVStream*> fitting;
  for (const AVStream* stream : std::span(format.streams, format.nb_streams)) {
    if (stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) continue;
    const bool has_language = fold(tag_of(*stream, "language")) == fold(clip.track_language);
    if (clip.track ? *clip.track == std::ssize(tracks) : clip.track_language.empty() || has_language) {
      fitting.push_back(stream);
    }
    tracks.push_back(stream);
  }
  if (tracks.empty()) throw InputError(name + " cannot be read: it has no sound track.");
  if (fitting.empty()) {
    throw InputError(cat(name, " has no audio.track ",
                         clip.track ? cat(*clip.track + 1) : quote(clip.track_language), ". It has ",
                         describe_tracks(tracks), '.'));
  }
  const int best = av_find_best_stream(&format, AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
  const auto usual = std::ranges::find(fitting, best, &AVStream::index);
  const AVStream* chosen = usual != fitting.end() ? *usual : fitting.front();
  if (fitting.size() > 1) {
    warn(name, " has ", describe_tracks(tracks), ". Track ",
         std::ranges::find(tracks, chosen) - tracks.begin() + 1, " is heard; --audio.track chooses another.");
  }
  return chosen;
}

}  // namespace

void Demuxer::free_io(AVIOContext** io) {
  av_freep(static_cast<void*>(&(*io)->buffer));
  avio_context_free(io);
}

Demuxer::Demuxer(const Part& part, const Clip& clip, const std::string& name)
    : _bytes(part.bytes), _stream(part.stream), _io(_stream ? io_for(*_stream) : io_for(_bytes)) {
  AVFormatContext* format = avformat_alloc_context();
  if (format == nullptr || !_io || !_packet) throw std::bad_alloc();
  format->pb = _io.get();
  format->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  AVDictionary* options = nullptr;
  av_dict_set(&options, "format_whitelist", containers, 0);
  av_dict_set(&options, "protocol_whitelist", "none", 0);
  av_dict_set(&options, "codec_whitelist", audio_decoders().c_str(), 0);
  if (part.outgrows_header || _stream) av_dict_set(&options, "ignore_length", "1", 0);
  const int status = avformat_open_input(&format, "", nullptr, &options);
  av_dict_free(&options);
  _format.reset(format);
  if (status < 0) {
    throw InputError(
        name +
        (_bytes.peek(4, 4) == "ftyp"
             ? " cannot be read: it is an MP4 file without its index, so it was cut short or never finished."
             : " cannot be read as audio or video."));
  }
  if (is("aac")) format->flags |= AVFMT_FLAG_NOPARSE;  // So that each packet keeps its true position.
  avformat_find_stream_info(format, nullptr);          // It may fail for a picture's sake.
  _track = choose_track(*format, clip, name);
  if (format->start_time != AV_NOPTS_VALUE) _start = static_cast<double>(format->start_time) / AV_TIME_BASE;
}

std::optional<double> Demuxer::promised() const {
  if (_format->duration <= 0 || _format->duration_estimation_method != AVFMT_DURATION_FROM_STREAM) {
    return std::nullopt;
  }
  return static_cast<double>(_format->duration) / AV_TIME_BASE;
}

void Demuxer::note_time(const AVStream& stream) {
  const std::int64_t stamp = std::max(_packet->pts, _packet->dts);
  if (stamp == AV_NOPTS_VALUE) return;
  const double time = static_cast<double>(stamp) * av_q2d(stream.time_base);
  // Without decoding them, FFmpeg may not have learnt when the pictures start.
  if (&stream != _track && _start && time >= 0) _start = std::min(*_start, time);
  const double end = time + (static_cast<double>(_packet->duration) * av_q2d(stream.time_base));
  _reached = std::max(_reached, end - std::min(_start.value_or(0), 0.0));
}

const AVPacket* Demuxer::next() {
  for (int failures = 0; failures < most_failures_in_a_row;) {
    av_packet_unref(_packet.get());
    has_logged_error = false;
    const int status = av_read_frame(_format.get(), _packet.get());
    _has_stumbled = _has_stumbled || has_logged_error || (status < 0 && status != AVERROR_EOF) ||
                    (_packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (status == AVERROR_EOF && _io->error == 0) return nullptr;
    failures = status < 0 ? failures + 1 : 0;
    if (status < 0) continue;
    const AVStream* stream = _format->streams[_packet->stream_index];
    if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0) note_time(*stream);
    if (stream == _track && _packet->size > 0) return _packet.get();
  }
  _has_given_up = true;
  return nullptr;
}

bool Demuxer::seek(double seconds) {
  const auto time = static_cast<std::int64_t>(seconds / av_q2d(_track->time_base));
  return av_seek_frame(_format.get(), _track->index, time, AVSEEK_FLAG_BACKWARD) >= 0;
}

std::int64_t Demuxer::unread_bytes() const {
  const std::int64_t unread = (_stream ? _stream->drain() : _bytes.size()) - avio_tell(_io.get());
  // These end where their header says, which a recorder that was switched off has not brought up to date.
  const bool trusts_header = (is("aiff") || is("au") || is("caf") || is("w64")) && _format->nb_streams == 1;
  return _has_given_up || (trusts_header && unread > std::max<std::int64_t>(_bytes.size() / 10, 4096))
             ? unread
             : 0;
}

}  // namespace zoo::asr
