#include <dlfcn.h>

#include "plugins/asr/audio/decoder.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr std::size_t ffmpeg_resident_bytes = std::size_t{25} << 20U;

const FfmpegLibrary& load_ffmpeg() {
  require_memory(ffmpeg_resident_bytes);
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&load_ffmpeg), &plugin);
  const auto path = std::filesystem::path(plugin.dli_fname).parent_path().parent_path() / "libzoo_ffmpeg.so";
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* const table = library != nullptr ? dlsym(library, "zoo_ffmpeg") : nullptr;
  if (table == nullptr) throw std::runtime_error(cat("FFmpeg's libraries cannot be loaded: ", dlerror()));
  return *static_cast<const FfmpegLibrary*>(table);
}

}  // namespace

const FfmpegLibrary& ffmpeg_library() {
  static const FfmpegLibrary& library = load_ffmpeg();
  return library;
}

}  // namespace zoo::asr
