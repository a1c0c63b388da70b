#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace zoo::api {

/// The inputs of one call that brings their content, beside those that the model was opened with.
class Uploads {
 public:
  explicit Uploads(const Model& model);

  /// `name` is what messages call it.
  void add(const std::string& input, std::string_view content, const std::string& name);
  void add(const std::string& input, std::shared_ptr<const records::Batch> table);

  /// It lasts as long as this object.
  const Corpus& corpus() const { return _corpus; }

 private:
  Corpus _corpus;
  std::vector<File> _files;
};

/// Throws an InputError for what a model that answers calls was given in vain, or cannot open.
void check_for_calls(const Model& model);

}  // namespace zoo::api
