#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "plugins/asr/voice/detector.h"

// The makers' safetensors file becomes part of the plugin. CMake has checked its hash.
asm(".pushsection .rodata\n"
    "zoo_silero_vad: .incbin \"" ZOO_SILERO_VAD
    "\"\n"
    ".popsection");

// NOLINTNEXTLINE(modernize-avoid-c-arrays): this is the label above.
extern "C" [[gnu::visibility("hidden")]] const char zoo_silero_vad[];

namespace zoo::asr {
namespace {

speech::VoiceNetwork read_silero_vad() {
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, zoo_silero_vad, sizeof(header_size));
  const char* const header = zoo_silero_vad + sizeof(header_size);
  const nlohmann::json tensors = nlohmann::json::parse(header, header + header_size);
  return speech::VoiceNetwork([&](const std::string& name) {
    const std::vector<std::size_t> bytes = tensors.at(name).at("data_offsets");
    std::vector<float> values((bytes[1] - bytes[0]) / sizeof(float));
    std::memcpy(values.data(), header + header_size + bytes[0], bytes[1] - bytes[0]);
    return values;
  });
}

}  // namespace

const speech::VoiceNetwork& silero_vad() {
  static const speech::VoiceNetwork network = read_silero_vad();
  return network;
}

}  // namespace zoo::asr
