#pragma once

#include <functional>
#include <span>

#include "core/memory/splitter.h"
#include "core/train/loader.h"

namespace zoo {

/// Hands a batch on in pieces that fit in memory, loading the next ones meanwhile.
class PieceFeeder {
 public:
  using Examples = std::span<const ExampleId>;
  using Consume = std::function<void(const Batch& piece, bool is_last)>;

  /// A batch has `least_pieces` or more, of multiples of `granule` examples.
  PieceFeeder(const Dataset& dataset, std::size_t granule, std::size_t least_pieces);

  /// False if memory ran out. The pieces are then smaller, and the whole batch must be fed again.
  /// `following` may be empty.
  bool feed(Examples batch, Examples following, const Augmentation& augmentation,
            std::size_t tensor_allowance, const Consume& consume);

  Splitter& splitter() { return _splitter; }

 private:
  Examples piece_at(Examples batch, std::size_t begin) const;
  std::vector<Examples> pieces_after(Examples batch, std::size_t begin, Examples following) const;

  const Dataset& _dataset;
  std::size_t _least_pieces;
  Splitter _splitter;
  Loader _loader;
};

}  // namespace zoo
