#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <memory>
#include <optional>

#include "plugins/asr/audio.h"
#include "plugins/asr/audio/parts.h"

namespace zoo::asr {

/// Owns one of FFmpeg's objects.
template <typename T, void (*Free)(T**)>
struct Freer {
  void operator()(T* object) const { Free(&object); }
};
template <typename T, void (*Free)(T**)>
using Owned = std::unique_ptr<T, Freer<T, Free>>;

/// Takes the packets of a sound track out of a container.
class Demuxer {
 public:
  /// Throws an InputError that starts with `name`.
  Demuxer(const Part& part, const Clip& clip, const std::string& name);
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;

  const AVStream& track() const { return *_track; }
  bool is(std::string_view format) const { return _format->iformat->name == format; }
  /// The time at which a player would start, in seconds. It is known with the first packet.
  std::optional<double> start() const { return _start; }
  /// The length that the header gives, if it does.
  std::optional<double> promised() const;

  /// Null at the end. It is valid until the next call.
  const AVPacket* next();
  /// To a packet before that time.
  bool seek(double seconds);

  /// Whether it has had to pass over something.
  bool has_stumbled() const { return _has_stumbled; }
  /// At the end: by how much all tracks fell short of the promise, and what was never looked at.
  double missing_seconds() const { return promised().value_or(0) - _reached; }
  std::int64_t unread_bytes() const;

 private:
  static void free_io(AVIOContext** io);
  void note_time(const AVStream& stream);

  ByteRange _bytes;
  std::shared_ptr<Stream> _stream;
  Owned<AVIOContext, free_io> _io;
  Owned<AVFormatContext, avformat_close_input> _format;
  Owned<AVPacket, av_packet_free> _packet{av_packet_alloc()};
  const AVStream* _track = nullptr;
  std::optional<double> _start;
  double _reached = 0;
  bool _has_stumbled = false;
  bool _has_given_up = false;
};

}  // namespace zoo::asr
