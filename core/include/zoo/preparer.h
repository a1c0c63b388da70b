#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "zoo/inputs.h"
#include "zoo/predictor.h"
#include "zoo/settings.h"

namespace zoo {

/// What `zoo prepare` was given. Each input can be read more than once.
struct Preparation {
  const Settings& settings;  ///< The preparer's, and the family's of Scope::Files.
  Inputs inputs;
  std::vector<InputFile> excluded;  ///< Such as a test set. Nothing in them may be written.
  std::vector<Destination> outputs;
  std::optional<Destination> rejected;  ///< For what is left out, with the reasons.
};

/// A Family that also derives from this cleans its training data for `zoo prepare`.
class Preparer {
 public:
  virtual ~Preparer();

  /// Those of that command alone, in the section `prepare`.
  virtual std::vector<Setting> preparation_settings() const = 0;

  /// Learns what it must know of the inputs as a whole, and returns the step that writes. The host reports
  /// what that step's accounts count. `preparation` outlives it.
  virtual std::function<void()> survey(const Preparation& preparation) const = 0;
};

}  // namespace zoo
