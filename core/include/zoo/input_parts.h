#pragma once

// An input that comes as several files, such as the lanes of a sequencing run. Where it is repeated and each
// other input is given once, its files stand in one corpus, as "reads", "reads 2"...

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/family.h"

namespace zoo {

inline constexpr std::string_view parts_help = " It may be repeated beside one of each other input.";

/// For FamilySpec::inputs. The family must then read the input through `parts_of`.
inline InputSpec in_parts(InputSpec input) {
  input.help += parts_help;
  return input;
}

inline std::string part_name(const std::string& input, std::size_t index) {
  return index == 0 ? input : input + ' ' + std::to_string(index + 1);
}

/// In the order that they were given.
inline std::vector<InputFile> parts_of(const Corpus& corpus, const std::string& input) {
  std::vector<InputFile> parts;
  while (corpus.contains(part_name(input, parts.size()))) {
    parts.push_back(corpus.at(part_name(input, parts.size())));
  }
  return parts;
}

/// With these in place of those that it has.
inline Corpus with_parts(Corpus corpus, const std::string& input, std::span<const InputFile> parts) {
  for (std::size_t i = 0; corpus.contains(part_name(input, i)); ++i) corpus.erase(part_name(input, i));
  for (std::size_t i = 0; i < parts.size(); ++i) corpus[part_name(input, i)] = parts[i];
  return corpus;
}

/// Makes one corpus of inputs that were paired by position, if all but the first hold only a part.
inline Inputs join_parts(const FamilySpec& family, Inputs inputs) {
  for (const InputSpec& input : family.inputs) {
    const auto is_part = [&](const Corpus& corpus) {
      return corpus.size() == 1 && corpus.contains(input.name);
    };
    if (!input.help.ends_with(parts_help) || inputs.size() < 2 || is_part(inputs[0]) ||
        !std::all_of(inputs.begin() + 1, inputs.end(), is_part)) {
      continue;
    }
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      inputs[0][part_name(input.name, i)] = inputs[i][input.name];
    }
    inputs.resize(1);
  }
  return inputs;
}

}  // namespace zoo
