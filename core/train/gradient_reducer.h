#pragma once

#include <span>
#include <vector>

#include "core/device/ranks.h"
#include "core/memory/splitter.h"
#include "core/train/weights.h"

namespace zoo {

/// The positions in a batch that a rank computes: an even share of the cost, cut at multiples of `granule`.
/// It may be empty, but the leader's is not.
std::pair<std::size_t, std::size_t> share_of(const BatchShape& batch, const Seat& seat, std::size_t granule);

/// Merges what the ranks found in one update. The gradient goes in buckets, each as soon as the backward pass
/// is done with it.
class GradientReducer {
 public:
  GradientReducer(const Weights& weights, const Collective& ranks);
  GradientReducer(const GradientReducer&) = delete;
  GradientReducer& operator=(const GradientReducer&) = delete;
  ~GradientReducer();

  /// The next backward pass is the update's last.
  void expect_last_pass() { _is_last_pass = true; }

  /// Sums the gradient and `figures`. Float buffers get the ranks' changes, each times its `share` of the
  /// batch, and counters their maximum. Returns the maximum of each of `flags`.
  std::vector<double> finish(double share, const at::Tensor& figures, std::vector<double> flags);

 private:
  struct Bucket {
    at::Tensor gradient;
    std::size_t members = 0;
    std::size_t done = 0;
  };

  void add_bucket(std::size_t begin, std::size_t end);
  void note_done(std::size_t bucket);

  const Weights& _weights;
  const Collective& _ranks;
  std::vector<Bucket> _buckets;  // In the order that every rank sends them.
  std::size_t _sent = 0;
  bool _is_last_pass = false;
};

}  // namespace zoo
