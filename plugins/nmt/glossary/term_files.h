#pragma once

#include <functional>
#include <span>
#include <string>

#include "zoo/inputs.h"

namespace zoo::nmt {

/// Both sides are tidy, and neither is empty.
struct TermPair {
  std::string source;
  std::string target;
  std::string place;  ///< "terms.tsv:12"
};

using TermSink = std::function<void(const TermPair&)>;

/// `languages` are the source's and the target's as the user chose them, and `models` as the model knows
/// them. With neither, the file is to tell.
void read_terms(const InputFile& file, std::span<const std::string> languages,
                std::span<const std::string> models, const TermSink& take);
void read_tbx(const InputFile& file, std::span<const std::string> languages, const TermSink& take);

}  // namespace zoo::nmt
