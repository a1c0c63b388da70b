#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/train/mixture.h"

namespace zoo {

/// How examples are grouped into batches.
struct Batching {
  double size = 1;  ///< In examples, or in cost, which with buckets includes the padding.
  bool by_cost = false;

  bool operator==(const Batching&) const = default;
};

/// How far the data has been read. It is all that a resumed run needs to find the next batch.
struct Cursor {
  /// Batches taken under one batching. An epoch has several if a resumed run changed its batch size.
  struct Stretch {
    Batching batching;
    std::size_t batches = 0;
  };

  std::int64_t epoch = 0;
  std::vector<Stretch> stretches;
};

/// Shuffles, buckets by cost and cuts into batches. Every example of the mixture comes exactly once.
class Sampler {
 public:
  struct Options {
    Batching batching;
    bool uses_buckets = false;
    std::size_t smallest_batch = 1;  ///< A shorter last batch joins the one before.
    std::uint64_t seed = 0;
    Mixture::Options mixture;
  };

  Sampler(const Dataset& dataset, std::span<const ExampleId> examples, const Options& options,
          Cursor cursor = {});

  std::span<const ExampleId> batch() const { return batch_at(position()); }
  /// Empty at the end of an epoch.
  std::span<const ExampleId> following_batch() const { return batch_at(position() + 1); }
  /// Moves on; true if that finished an epoch.
  bool advance();

  const Cursor& cursor() const { return _cursor; }
  /// Whole epochs, and the share of this one's examples.
  double epochs_done() const;
  std::size_t batches_per_epoch() const { return _batches_per_epoch; }

 private:
  std::size_t position() const { return _cursor.stretches.back().batches; }
  std::span<const ExampleId> batch_at(std::size_t index) const;
  void start_epoch();
  void cut(const Batching& batching);
  void cut_window(const Batching& batching, std::size_t begin, std::size_t end);

  const Dataset& _dataset;
  Mixture _mixture;
  Options _options;
  Cursor _cursor;
  std::vector<ExampleId> _order;     // What this epoch had left when its current stretch began.
  std::vector<std::size_t> _starts;  // Of each batch in _order, and its size at the end.
  std::size_t _batches_per_epoch = 0;
};

}  // namespace zoo
