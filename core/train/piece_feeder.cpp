#include "core/train/piece_feeder.h"

#include <ATen/record_function.h>

#include <algorithm>

#include "core/train/data.h"
#include "zoo/device.h"
#include "zoo/parallel.h"

namespace zoo {
namespace {

/// On the CPU they would take the network's cores. A GPU leaves them idle.
std::size_t loader_workers() {
  return compute_device().is_cpu() ? std::min<std::size_t>(thread_count() - 1, 1)
                                   : std::clamp<std::size_t>(thread_count() - 1, 1, 4);
}

}  // namespace

PieceFeeder::PieceFeeder(const Dataset& dataset, std::size_t granule, std::size_t least_pieces)
    : _dataset(dataset),
      _least_pieces(least_pieces),
      _splitter("training", granule),
      _loader(dataset, loader_workers()) {}

PieceFeeder::Examples PieceFeeder::piece_at(Examples batch, std::size_t begin) const {
  return batch.subspan(begin, _splitter.piece_end(shape_of(_dataset, batch), begin, _least_pieces) - begin);
}

std::vector<PieceFeeder::Examples> PieceFeeder::pieces_after(Examples batch, std::size_t begin,
                                                             Examples following) const {
  std::vector<Examples> pieces;
  for (const Examples examples : {batch, following}) {
    while (begin < examples.size() && pieces.size() < _loader.depth()) {
      begin += pieces.emplace_back(piece_at(examples, begin)).size();
    }
    begin = 0;
  }
  return pieces;
}

bool PieceFeeder::feed(Examples batch, Examples following, const Augmentation& augmentation,
                       std::size_t tensor_allowance, const Consume& consume) {
  for (std::size_t begin = 0, end = 0; begin < batch.size(); begin = end) {
    const Examples piece = piece_at(batch, begin);
    end = begin + piece.size();
    const std::optional<Shortfall> shortfall = memory_shortfall([&] {
      // The allowance is there to decide on splitting. A piece that cannot be split may use all the budget.
      const TensorAllowance allowance(_splitter.can_cut(piece.size()) ? tensor_allowance : SIZE_MAX);
      const Batch loaded = [&] {
        RECORD_USER_SCOPE("waiting for a batch");
        return _loader.load(piece, augmentation);
      }();
      _loader.prefetch(pieces_after(batch, end, following), augmentation);
      consume(loaded, end == batch.size());
    });
    if (!shortfall) continue;
    _splitter.shrink(shape_of(_dataset, batch), begin, end, *shortfall);
    return false;
  }
  return true;
}

}  // namespace zoo
