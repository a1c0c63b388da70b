#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/search/options.h"

namespace zoo::search {

/// Holds the search for one input to rules that only its caller can judge, such as those about spelling.
/// `tokens` are a hypothesis so far, without `Options::opening`.
class Guide {
 public:
  virtual ~Guide() = default;

  /// Every hypothesis starts with these, at no cost and beyond its limits.
  virtual std::span<const Token> opening() const = 0;

  /// The progress at which a hypothesis may end. So many tokens do not count towards its limit.
  virtual std::size_t goal() const = 0;
  /// Hypotheses compete only with those that have come as far.
  virtual std::size_t progress(std::span<const Token> tokens) const = 0;

  /// The tokens that lead on. They are tried whatever the model thinks of them, and whatever is banned.
  virtual std::vector<Token> wishes(std::span<const Token> tokens) const = 0;
  /// Whether the last token, which is no wish, may follow the others.
  virtual bool allows(std::span<const Token> tokens) const = 0;
};

/// One for each input, or none at all. Any may be null.
using Guides = std::span<const Guide* const>;

class StepModel;
struct Backlog;

/// As in beam_search.h.
void beam_search(StepModel& model, Backlog& backlog, std::int64_t capacity, const Options& options,
                 Guides guides);

}  // namespace zoo::search
