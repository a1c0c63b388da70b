#pragma once

#include <optional>
#include <string>
#include <vector>

namespace zoo {

struct Gpu {
  std::string name;
  int capability = 0;  ///< 75 for 7.5
  std::size_t bytes = 0;

  /// "NVIDIA T4, compute capability 7.5, 15 GB"
  std::string describe() const;
};

/// What NVIDIA's driver reports. Asking it loads neither libtorch's GPU libraries nor the CUDA back end.
struct NvidiaDriver {
  int cuda_major = 0;  ///< The newest CUDA that it runs.
  std::vector<Gpu> gpus;
  std::string why_none;

  static const NvidiaDriver& get();

  /// Why that GPU cannot serve a back end built with `cuda_version` ("13.0"; absent if none was built).
  std::optional<std::string> objection(std::size_t index,
                                       const std::optional<std::string>& cuda_version) const;
};

}  // namespace zoo
