#pragma once

#include "zoo/foreign_settings.h"

namespace zoo {

/// A Family that also derives from this takes another tool's config where a model is run, and not trained.
class InferenceImporter {
 public:
  virtual ~InferenceImporter();

  /// Rewrites the keys of inference, and removes those of training. Returns false if it finds no such config.
  virtual bool import_for_inference(ForeignSettings& settings) const = 0;
};

}  // namespace zoo
