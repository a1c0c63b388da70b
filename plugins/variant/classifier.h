#pragma once

#include <span>

#include "models/pileup/network.h"
#include "plugins/variant/calls/window.h"
#include "plugins/variant/pileup/image.h"
#include "plugins/variant/settings.h"
#include "zoo/task.h"

namespace zoo::variant {

/// "rows", bytes [rows, width, channels], and "row_counts" [images].
Batch pack_pileups(std::span<const std::string_view> pileups, const ImageFormat& format);

/// A network with the format of its images.
class Classifier {
 public:
  Classifier(const ModelSettings& settings, ImageFormat format);

  pileup::Network& network() const { return *_network; }
  const ImageFormat& format() const { return _format; }

  at::Tensor logits(const Batch& packed) const;

  /// At most `batch_size` at a time, and fewer if memory is short.
  std::vector<CopyProbabilities> classify(std::span<const std::string_view> pileups,
                                          std::size_t batch_size) const;
  /// It refers to this.
  ImageJudge judge(std::size_t batch_size) const;

 private:
  ImageFormat _format;
  std::unique_ptr<pileup::Network> _network;
};

}  // namespace zoo::variant
