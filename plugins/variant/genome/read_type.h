#pragma once

#include <cstdint>

namespace zoo::variant {

/// What `reads.type` chooses.
enum class ReadType : std::uint8_t { Short, Hifi, Nanopore };

/// What the settings that are left at `auto` come to.
struct UsualThresholds {
  int min_mapping_quality;
  double indel_fraction;
};

constexpr UsualThresholds usual_thresholds(ReadType type) {
  if (type == ReadType::Short) return {5, 0.06};
  return type == ReadType::Hifi ? UsualThresholds{1, 0.12} : UsualThresholds{5, 0.15};
}

}  // namespace zoo::variant
