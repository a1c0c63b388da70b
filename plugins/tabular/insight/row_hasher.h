#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Hashes a row's inputs alike in whichever file it stands. Its features may differ in their last bits, since
/// each file keeps its numbers about origins of its own.
class RowHasher {
 public:
  explicit RowHasher(const Schema& schema);

  /// `values` are those of RowEncoder::Buffers, once the row is encoded.
  std::uint64_t operator()(std::span<const float> features, std::span<const double> values) const;

 private:
  struct Number {
    std::size_t column;
    std::size_t feature;
    double steps_per_unit;
    double centre_in_steps;
  };

  std::vector<Number> _numbers;
};

}  // namespace zoo::tabular
