#include <dlfcn.h>

#include "plugins/asr/audio/decoder.h"
#include "zoo/companion.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr std::size_t ffmpeg_resident_bytes = std::size_t{25} << 20U;

const FfmpegLibrary& load_ffmpeg() {
  require_memory(ffmpeg_resident_bytes);
  const void* const table = load_companion("zoo_ffmpeg");
  if (table == nullptr) throw std::runtime_error(cat("FFmpeg's libraries cannot be loaded: ", dlerror()));
  return *static_cast<const FfmpegLibrary*>(table);
}

}  // namespace

const FfmpegLibrary& ffmpeg_library() {
  static const FfmpegLibrary& library = load_ffmpeg();
  return library;
}

}  // namespace zoo::asr
