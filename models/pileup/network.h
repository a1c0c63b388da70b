#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "models/ops/ragged.h"
#include "models/transformer/basic_layers.h"

namespace zoo::pileup {

/// A read whose brightest pixel in the channel is above n of the bounds is in group n.
struct Grouping {
  std::int64_t channel = 0;
  std::vector<std::int64_t> bounds;
};

struct Config {
  std::int64_t height = 0;
  std::int64_t reference_rows = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  double scale = 1;  ///< Multiplies the number of filters.
  double dropout = 0;
  std::vector<Grouping> groupings;  ///< Reads are pooled with those that all of these put in their group.

  std::int64_t filters(std::int64_t usual) const {
    return std::max<std::int64_t>(std::llround(scale * static_cast<double>(usual)), 4);
  }
};

/// Judges pileup images.
class Network : public transformer::Layer {
 public:
  /// `rows` is bytes [rows, width, channels]: for each image the reference's row, then one for each read.
  /// Gives logits [images, 3].
  virtual at::Tensor operator()(const at::Tensor& rows, const ops::Ragged& images) const = 0;
};

/// Convolutions along each read, sums over the reads, and two dense layers. The order of the reads does not
/// matter to it, and empty rows cost nothing.
std::unique_ptr<Network> make_read_cnn(const Config& config);

/// Keras's Inception-v3 with average pooling and a three-way head, as in DeepVariant. Images must be 75 x 75
/// or more.
std::unique_ptr<Network> make_inception_v3(const Config& config);

}  // namespace zoo::pileup
