#pragma once

#include "plugins/variant/calls/call.h"
#include "plugins/variant/examples.h"

namespace zoo::variant {

/// One record of DeepVariant's: a tf.Example, or a CallVariantsOutput, which has probabilities and no image.
struct Record {
  Example example;
  std::string sample_name;
  std::array<std::int64_t, 3> shape{};
  std::string image;  ///< In full; the example's pileup is left empty.
  std::optional<CopyProbabilities> probabilities;
};

/// Throws an InputError that starts with `place` if it is neither.
Record parse_record(std::string_view bytes, const std::string& place);

/// A tf.Example.
std::string serialize_example(const Example& example, const ImageFormat& format,
                              const std::string& sample_name);

}  // namespace zoo::variant
