#include "core/train/data.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/budget.h"
#include "core/io/checksum.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/random.h"

namespace zoo {
Subset Subset::whole(std::shared_ptr<const Dataset> dataset, std::string_view what) {
  const std::size_t size = dataset->size();
  if (size == 0) throw InputError(cat(what, " has no usable examples."));
  if (size > std::numeric_limits<ExampleId>::max()) {
    throw InputError(
        cat(what, " has more than ", with_commas(std::numeric_limits<ExampleId>::max()), " examples."));
  }
  require_memory(3 * size * sizeof(ExampleId));  // The sampler keeps up to two more such lists.
  std::vector<ExampleId> examples(size);
  std::iota(examples.begin(), examples.end(), 0);
  return {std::move(dataset), std::move(examples)};
}

TrainingData divide_data(std::shared_ptr<const Dataset> train, std::shared_ptr<const Dataset> valid,
                         double holdout, std::optional<std::int64_t> valid_examples, HoldoutRule rule) {
  TrainingData data{.train = Subset::whole(std::move(train), "The training data")};
  if (valid) {
    data.valid = Subset::whole(std::move(valid), "The validation data");
  } else {
    const auto size = std::ssize(data.train.examples);
    if (size < 3) {
      throw InputError(
          cat(count_of(size, "example"),
              " cannot be divided into training and validation. Add more, or give --data.valid."));
    }
    const std::int64_t count =
        std::clamp<std::int64_t>(std::llround(static_cast<double>(size) * holdout), 1, size - 2);
    data.valid = {data.train.dataset, hold_out(*data.train.dataset, data.train.examples, count, rule)};
    inform("There is no data.valid, so ", with_commas(std::ssize(data.valid.examples)), " of the ",
           count_of(size, "training example"), " are held out for validation (data.holdout).");
  }

  const auto available = std::ssize(data.valid.examples);
  if (valid_examples && *valid_examples < available) {
    data.valid.examples = draw_examples(data.valid.examples, *valid_examples);
    inform("Validating on ", with_commas(*valid_examples), " of ", count_of(available, "example"),
           " (trainer.valid_examples).");
  }
  if (const auto count = std::ssize(data.valid.examples); count < 20) {
    warn("with only ", count_of(count, "validation example"),
         ", the scores and the choice of best/ are rough.");
  }
  return data;
}

std::vector<std::string> checksums_of(const Inputs& train, const Inputs& valid) {
  std::vector<std::string> checksums;
  for (const Inputs* inputs : {&train, &valid}) {
    for (const Corpus& corpus : *inputs) {
      for (const auto& [name, file] : corpus) {
        if (std::filesystem::is_regular_file(file.path)) checksums.push_back(checksum_of(file.path).xxh3);
      }
    }
  }
  return checksums;
}

BatchShape shape_of(const Dataset& dataset, std::span<const ExampleId> examples) {
  return {
      .size = examples.size(),
      .cost = [&dataset, examples](std::size_t position) { return dataset.cost(examples[position]); },
      .locate = [&dataset, examples](std::size_t position) { return dataset.locate(examples[position]); }};
}

}  // namespace zoo
