#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "zoo/family.h"
#include "zoo/task.h"

namespace zoo {

/// A section of `zoo report`.
struct Finding {
  std::string title;
  std::string note;
  std::vector<Plot> plots;
  std::vector<View> views;
};

/// A Family that also derives from this tells more of predictions than their scores.
class Reviewer {
 public:
  virtual ~Reviewer();

  /// For `zoo eval -o`, in place of Predictor::scorer and Family::open_predictions. They also write what was
  /// predicted wrongly to `mistakes`.
  virtual std::unique_ptr<Scorer> listing_scorer(const Inputs& inputs,
                                                 const std::filesystem::path& mistakes) const = 0;
  virtual GivenPredictions list_mistakes(const Settings& settings, const Inputs& inputs,
                                         const InputFile& file,
                                         const std::filesystem::path& mistakes) const = 0;

  /// For `zoo report FILE`, where the file's ending is one of FamilySpec::formats. `settings` are the
  /// family's of Scope::Files. `inputs` may be empty, or bring labels.
  virtual std::vector<Finding> review(const Settings& settings, const Inputs& inputs,
                                      const InputFile& file) const = 0;
};

}  // namespace zoo
