#include "core/train/overlap.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/session.h"
#include "zoo/log.h"
#include "zoo/memory.h"

namespace zoo {
namespace {

constexpr ExampleId no_twin = ~ExampleId{0};

struct ValidExample {
  std::uint64_t content;
  ExampleId example;
  ExampleId twin = no_twin;  ///< The first in training.
};

/// By default an example's content is its own number, which says nothing of another dataset's.
bool knows_contents(const Dataset& dataset) {
  return dataset.size() > 0 && dataset.size() <= no_twin && dataset.content(0) != 0;
}

}  // namespace

void warn_of_overlap(const Dataset& train, const Dataset& valid) {
  if (!knows_contents(train) || !knows_contents(valid)) return;
  require_memory(valid.size() * sizeof(ValidExample));
  std::vector<ValidExample> examples;
  examples.reserve(valid.size());
  for (ExampleId example = 0; example < valid.size(); ++example) {
    examples.push_back({valid.content(example), example});
  }
  std::ranges::sort(examples, {}, &ValidExample::content);

  for (ExampleId example = 0; example < train.size(); ++example) {
    if (example % 4096 == 0) Session::current().throw_if_cancelled();
    const auto equal = std::ranges::equal_range(examples, train.content(example), {}, &ValidExample::content);
    if (equal.empty() || equal.front().twin != no_twin) continue;
    for (ValidExample& copy : equal) copy.twin = example;
  }

  std::erase_if(examples, [](const ValidExample& one) { return one.twin == no_twin; });
  if (examples.empty()) return;
  const ValidExample first = std::ranges::min(examples, {}, &ValidExample::example);
  const double percent = 100 * static_cast<double>(examples.size()) / static_cast<double>(valid.size());
  warn("data.train and data.valid overlap: ", with_commas(std::ssize(examples)), " of ",
       count_of(static_cast<std::int64_t>(valid.size()), "validation example"), " (",
       percent < 0.1 ? "under 0.1" : cat(std::round(10 * percent) / 10), "%) ",
       examples.size() == 1 ? "has" : "have", " the inputs of a training example. The first is ",
       valid.locate(first.example), ", like ", train.locate(first.twin),
       ". If they are copies, the scores will be too good: remove them from one side.");
}

}  // namespace zoo
