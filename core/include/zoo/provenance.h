#pragma once

#include <string>

namespace zoo {

/// What made a result.
struct Provenance {
  std::string zoo_version;
  std::string model;    ///< Its preset: "variant.cnn".
  std::string weights;  ///< A checksum of their values, which tells fine-tunes apart.
};

/// A Predictor that also derives from this names the model in its output. It is told before it opens
/// anything.
class ProvenanceUser {
 public:
  virtual ~ProvenanceUser();

  virtual void set_provenance(const Provenance& provenance) = 0;
};

}  // namespace zoo
