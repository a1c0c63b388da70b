#pragma once

#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What tells a pretrained model its job: T5's "translate English to German:", or Marian's ">>fra<<".
struct Prompt {
  std::vector<Token> lead;
  std::optional<std::size_t> task;  ///< Which of the checkpoint's own it is.
  bool is_translation = true;       ///< Else the text is taken whole, and the answer need not be like it.
  bool is_unlisted = false;  ///< It asks for languages that the checkpoint does not list among its tasks.
};

class Prefixer {
 public:
  struct Prefixed {
    Prompt prompt;
    std::string_view text;
  };

  struct Model {
    bool takes_tasks = false;        ///< Whether a line may start with one of T5's.
    std::vector<std::string> tasks;  ///< The prefixes that its checkpoint lists.
    bool is_trained_here = false;    ///< If so, it may have learnt to translate after any prefix.
  };

  /// `usual` may be empty.
  Prefixer(Vocabulary vocabulary, std::string_view usual, Model model);

  /// Takes a tidy line's own prefix off it, or else gives it the usual one.
  Prefixed operator()(std::string_view line) const;

 private:
  Prompt prompt_for(std::string_view prefix) const;
  std::size_t prefix_length(std::string_view line) const;

  Vocabulary _vocabulary;
  Model _model;
  Prompt _usual;
};

}  // namespace zoo::nmt
