#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "zoo/dataset.h"

namespace zoo {

/// Decides which examples an epoch holds. Each corpus is an endless series of shuffled passes, of which every
/// epoch takes its next stretch, so no example comes twice before all the others of its corpus came once.
class Mixture {
 public:
  struct Options {
    std::vector<double> weights;  ///< By corpus. With none, all the examples are one corpus.
    std::optional<std::size_t> epoch_size;
  };

  /// Throws an InputError if a corpus has a weight and no example.
  Mixture(const Dataset& dataset, std::span<const ExampleId> examples, const Options& options,
          std::uint64_t seed);

  std::size_t epoch_size() const { return _epoch_size; }

  /// In no useful order.
  std::vector<ExampleId> epoch(std::uint64_t number) const;

 private:
  struct Source {
    std::span<const ExampleId> examples;
    std::size_t per_epoch;
  };

  std::vector<std::vector<ExampleId>> _by_corpus;
  std::vector<Source> _sources;
  std::size_t _epoch_size = 0;
  std::uint64_t _seed;
};

}  // namespace zoo
