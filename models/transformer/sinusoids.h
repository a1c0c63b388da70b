#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace zoo::transformer {

/// What tells positions apart: sines, then cosines, of the position times rates that fall from 1.
class Sinusoids {
 public:
  /// The rates are 1 / 10000^(2i / width), or as in Positions::FairseqSinusoids.
  explicit Sinusoids(std::int64_t width, bool is_fairseqs = false)
      : _width(width), _is_fairseqs(is_fairseqs) {}

  /// [count, width]. A GPU's are uploaded once, and stay in their place for graphs. Threads may share them.
  at::Tensor operator()(std::int64_t count, at::Device device = at::kCPU) const;

 private:
  std::int64_t _width;
  bool _is_fairseqs;
  mutable std::mutex _mutex;
  mutable std::map<std::int64_t, at::Tensor> _uploaded;  // By their rows.
};

}  // namespace zoo::transformer
