#pragma once

#include <cstdint>

namespace zoo::ops {

enum class Activation : std::uint8_t { Relu, Gelu, Swish, TanhGelu };

}  // namespace zoo::ops
