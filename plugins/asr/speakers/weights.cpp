#include "plugins/asr/speakers/weights.h"

#include <ATen/ATen.h>

#include <cstdint>
#include <utility>
#include <vector>

// Only this third of the makers' pretrained.pt is the network. CMake has checked the file's hash, so every
// tensor's place is known.
asm(".pushsection .rodata\n"
    ".balign 64\n"
    "zoo_resemblyzer: .incbin \"" ZOO_RESEMBLYZER
    "\", 6699, 5694480\n"
    ".popsection");

// NOLINTNEXTLINE(modernize-avoid-c-arrays): this is the label above.
extern "C" [[gnu::visibility("hidden")]] float zoo_resemblyzer[];

namespace zoo::asr {

speech::SpeakerEncoder resemblyzer() {
  using speech::SpeakerEncoder;
  constexpr std::int64_t width = SpeakerEncoder::width;
  constexpr std::int64_t gates = 4 * width;
  constexpr std::int64_t storage_header = 2;  // Its size, in the room of so many floats.

  float* next = zoo_resemblyzer;
  const auto take = [&](at::IntArrayRef shape) {
    at::Tensor tensor = at::from_blob(next, shape);
    next += tensor.numel();
    return tensor;
  };
  const at::Tensor output_bias = take({width});
  next += storage_header;
  const at::Tensor output_weight = take({width, width});
  next += storage_header;
  std::vector<SpeakerEncoder::Layer> layers;
  for (const std::int64_t inputs : {SpeakerEncoder::bins, width, width}) {
    layers.push_back({.input_weight = take({gates, inputs}), .state_weight = take({gates, width})});
  }
  for (SpeakerEncoder::Layer& layer : layers) layer.bias = take({2, gates}).sum(0);
  return {std::move(layers), output_weight, output_bias};
}

}  // namespace zoo::asr
