#pragma once

#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What tells a pretrained model its job: T5's "translate English to German:", or Marian's ">>fra<<".
class Prefixer {
 public:
  struct Prefixed {
    std::vector<Token> lead;
    std::string_view text;
  };

  /// `usual` may be empty. If the model `takes_tasks`, a line may start with one of T5's.
  Prefixer(Vocabulary vocabulary, std::string_view usual, bool takes_tasks);

  /// Takes a tidy line's own prefix off it, or else gives it the usual one.
  Prefixed operator()(std::string_view line) const;

 private:
  std::vector<Token> encode(std::string_view prefix) const;

  Vocabulary _vocabulary;
  bool _takes_tasks;
  std::vector<Token> _usual;
};

}  // namespace zoo::nmt
