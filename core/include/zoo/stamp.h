#pragma once

#include <torch/version.h>

#include <cstdint>
#include <version>

#ifdef _LIBCPP_VERSION
#define ZOO_ABI_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define ZOO_ABI_LIBRARY "libstdc++ debug"
#elif _GLIBCXX_USE_CXX11_ABI
#define ZOO_ABI_LIBRARY "libstdc++ cxx11"
#else
#define ZOO_ABI_LIBRARY "libstdc++ pre-cxx11"
#endif

namespace zoo {

/// Says what a plugin was built against. It is plain data in a section of its own, so the host reads it
/// before any of the plugin's code runs. The layout is frozen; the defaults describe the current build.
struct PluginStamp {
  // NOLINTBEGIN(*-avoid-c-arrays)
  char magic[8] = "zooplug";
  std::uint32_t sdk_major = 2;  ///< Must equal the host's.
  std::uint32_t sdk_minor = 0;  ///< Must not be newer than the host's.
  char torch_version[32] = TORCH_VERSION;
  char abi[64] = ZOO_ABI_LIBRARY;
  char compiler[128] = __VERSION__;  ///< Only for messages.
  char name[64] = "";
  char version[32] = "";
  // NOLINTEND(*-avoid-c-arrays)
  std::uint32_t is_back_end = 0;  ///< 1 for the likes of CUDA and MPI, which are loaded only when wanted.
};

}  // namespace zoo

#define ZOO_STAMP_SECTION ".zoo_stamp"

/// Stamps a shared library; the arguments are designated initialisers of PluginStamp.
#define ZOO_STAMP(...)                                                                  \
  extern "C" [[gnu::section(ZOO_STAMP_SECTION), gnu::used, gnu::visibility("default")]] \
  const zoo::PluginStamp zoo_plugin_stamp {                                             \
    __VA_ARGS__                                                                         \
  }
