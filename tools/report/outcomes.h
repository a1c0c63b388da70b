#pragma once

#include <string>
#include <vector>

#include "core/io/files.h"
#include "core/train/data.h"
#include "zoo/task.h"

namespace zoo::report {

/// One target's truth, beside what a model that had not been trained on those examples made of them.
struct Outcomes {
  std::string part;                  ///< Empty if it is the only target.
  std::vector<std::string> classes;  ///< None in regression.
  std::vector<double> truths;        ///< Values, or classes' numbers, which may lie beyond the model's.
  std::vector<double> estimates;     ///< [rows], or the probabilities [rows, classes].
  std::vector<std::size_t> choices;  ///< The predicted classes, which a threshold may have decided.
  std::size_t undefined = 0;         ///< Rows that are left out, since they were not finite.
};

/// The first few targets, on all examples or some drawn at random.
struct Sample {
  std::vector<Outcomes> targets;  ///< None if the task gives neither probabilities nor predictions.
  std::size_t examples = 0;
  std::size_t available = 0;
};

/// The first `count` examples, on the device.
Batch first_examples(const Subset& data, std::size_t count);

/// How many examples like the first hold about this many numbers.
std::size_t examples_within(const Subset& data, std::size_t numbers);

/// `data` is in a random order.
Sample predict_sample(Task& task, const Subset& data);

/// From a safetensors file of the task's outputs. Throws an InputError if it does not hold them.
Sample read_sample(const fs::path& file, const TaskTraits& traits);

}  // namespace zoo::report
