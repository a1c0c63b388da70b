#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "plugins/asr/audio/byte_range.h"

namespace zoo::asr {

class Stream;

/// One of the files that `cat` or a recorder of broadcasts may have joined. Decoders stop at the first one's
/// end, or stumble over the next one's header, so each is decoded by itself.
struct Part {
  ByteRange bytes;
  ByteRange rest;                ///< What follows it; empty if that is no more than a tag.
  bool outgrows_header = false;  ///< A WAV file with more sound than its header says.
  bool is_cut_short = false;     ///< These two tell what a decoder would not notice.
  double missing_seconds = 0;
  std::shared_ptr<Stream> stream;  ///< In place of `bytes`, for a part that is still in its pipe.
};

/// The first part of a pipe, which is decoded as it comes.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Returns 0 at the part's end.
  virtual std::int64_t read(std::span<char> into) = 0;
  /// Passes over what is left of the part, and returns the size of it all.
  virtual std::int64_t drain() = 0;
  /// What is known only then. Whatever follows is spooled, as the `rest`.
  virtual Part finish() = 0;
};

Part first_part(const ByteRange& file);

/// Null if the pipe is short, or if its format may need to be read out of order.
std::shared_ptr<Stream> stream_first_part(Pipe& pipe);

/// These take a file's first 12 bytes or more.
bool is_wav(std::string_view start);
bool is_flac(std::string_view start);

constexpr std::int64_t transport_mark_bytes = 565;
/// This takes that many.
bool is_transport_stream(std::string_view start);

}  // namespace zoo::asr
