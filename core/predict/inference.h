#pragma once

#include <memory>
#include <string>

#include "core/model/model.h"
#include "zoo/predictor.h"

namespace zoo {

/// As the family declares them, before a model fills in its own.
Schemas declared_schemas(const FamilySpec& family);

/// Where one call's results go. See Destination.
struct OutputName {
  std::string name;
  std::string extension;
};

/// A frozen model made ready for one session's calls that share their settings and their format.
class Inference {
 public:
  /// It refers to the model. `settings` are the call's own, by key.
  explicit Inference(const Model& model, const Fields& settings = {}, OutputName output = {});

  Predictor& predictor() const { return *_predictor; }
  const Schemas& schemas() const { return _schemas; }

  /// Whether the family gives records, and not only lines.
  bool has_records() const { return !_schemas.results.empty(); }

  /// For the format that `extension` names, or else the family's usual one. Throws an InputError for a format
  /// that neither the host nor the family writes.
  std::unique_ptr<ResultWriter> writer(std::ostream& out, const std::string& extension) const;
  std::unique_ptr<ResultWriter> writer(std::ostream& out) const { return writer(out, _output.extension); }

 private:
  const FamilySpec& _family;
  OutputName _output;
  std::unique_ptr<Predictor> _predictor;
  Schemas _schemas;
};

/// Takes the settings out of a call's options: the keys with a section. The rest are for
/// Predictor::open_with.
Fields take_settings(Fields& options);

/// `--batch-size`, or the family's default.
std::size_t batch_size_of(const Recipe& recipe);

}  // namespace zoo
