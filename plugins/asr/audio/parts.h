#pragma once

#include <string_view>

#include "plugins/asr/audio/byte_range.h"

namespace zoo::asr {

/// One of the files that `cat` or a recorder of broadcasts may have joined. Decoders stop at the first one's
/// end, or stumble over the next one's header, so each is decoded by itself.
struct Part {
  ByteRange bytes;
  ByteRange rest;                ///< What follows it; empty if that is no more than a tag.
  bool outgrows_header = false;  ///< A WAV file with more sound than its header says.
  bool is_cut_short = false;     ///< These two tell what a decoder would not notice.
  double missing_seconds = 0;
};

Part first_part(const ByteRange& file);

/// These take a file's first 12 bytes or more.
bool is_wav(std::string_view start);
bool is_flac(std::string_view start);

}  // namespace zoo::asr
