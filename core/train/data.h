#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/ledger.h"
#include "core/checkpoint/checkpoint.h"
#include "core/memory/splitter.h"
#include "core/train/holdout.h"
#include "zoo/dataset.h"
#include "zoo/inputs.h"

namespace zoo {

/// Some of a dataset's examples.
struct Subset {
  std::shared_ptr<const Dataset> dataset;
  std::vector<ExampleId> examples;

  /// All of them. Throws an InputError that names `what` if there are none.
  static Subset whole(std::shared_ptr<const Dataset> dataset, std::string_view what);
};

struct TrainingData {
  Subset train;
  Subset valid;
  std::vector<std::string> checksums;  ///< Of the input files; folders have none.
  Statements inputs;
  DataHashes hashes;  ///< The same checksums, by role.
};

/// Applies `holdout` if `valid` is null, and keeps `valid_examples` at most. The choice does not depend on
/// the seed, so runs that differ in it are scored on the same examples.
TrainingData divide_data(std::shared_ptr<const Dataset> train, std::shared_ptr<const Dataset> valid,
                         double holdout, std::optional<std::int64_t> valid_examples,
                         HoldoutRule rule = HoldoutRule::Format2);

/// See TrainingData::checksums.
std::vector<std::string> checksums_of(const Inputs& train, const Inputs& valid);

/// It refers to both arguments.
BatchShape shape_of(const Dataset& dataset, std::span<const ExampleId> examples);

}  // namespace zoo
