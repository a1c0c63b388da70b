#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/search/options.h"

namespace zoo::search {

struct Choice {
  Token token;
  float log_probability;
};

/// The likeliest tokens of each row, the best first. They are all that leaves a GPU.
class Shortlists {
 public:
  /// See Step.
  Shortlists(const at::Tensor& scores, bool is_final, std::int64_t length);

  std::span<Choice> operator[](std::int64_t row) {
    return std::span(_choices).subspan(row * _length, _length);
  }

 private:
  std::int64_t _length;
  std::vector<Choice> _choices;
};

}  // namespace zoo::search
