#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>
#include <string>

#include "core/memory/allocator.h"

namespace zoo {

/// A batch as the splitter sees it. Positions count from the batch's start.
struct BatchShape {
  std::size_t size = 0;
  std::function<double(std::size_t position)> cost;
  std::function<std::string(std::size_t position)> locate;
};

/// Cuts batches into pieces that fit in memory, and learns how big those are by running out of it.
/// Threads may share one.
class Splitter {
 public:
  static constexpr double unlimited = std::numeric_limits<double>::max();

  /// `activity` ("training") is for the log. Pieces are multiples of `granule`, but for a batch's last.
  explicit Splitter(std::string activity, std::size_t granule = 1);

  /// The end of the piece that starts at `begin`, when the batch is to have `least_pieces` or more.
  std::size_t piece_end(const BatchShape& batch, std::size_t begin, std::size_t least_pieces = 1) const;

  bool can_cut(std::size_t piece_size) const { return 2 * piece_size >= 3 * _granule; }

  /// Makes later pieces smaller than the one that did not fit. If it cannot be cut, throws an error that
  /// names its costliest example.
  void shrink(const BatchShape& batch, std::size_t begin, std::size_t end, const Shortfall& shortfall);

  /// Logs one line, the first time that a batch had to be split. `remark` ends it.
  void announce(const BatchShape& batch, const std::string& remark = "");

  /// Runs `work(begin, end)` on each piece in turn. It must have no effect if it runs out of memory.
  void for_each_piece(const BatchShape& batch, const std::function<void(std::size_t, std::size_t)>& work);

  /// The most that a piece may cost, padding included. Part of a run's saved state.
  double limit() const { return _limit; }
  void set_limit(double limit) { _limit = limit; }

 private:
  std::string _activity;
  std::size_t _granule;
  std::atomic<double> _limit = unlimited;
  std::atomic<bool> _has_announced = false;
  // See Shortfall. Before the first, it blames the memory that the network is in.
  std::atomic<std::size_t> _last_needed;
};

}  // namespace zoo
