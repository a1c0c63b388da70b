#pragma once

#include "plugins/nmt/conventions.h"
#include "plugins/nmt/settings.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// What tells a pretrained model its job: T5's "translate English to German:", Marian's ">>fra<<", or the
/// token of a language.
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
    std::optional<std::string>
        usual_task;                  ///< Only T5 has one, and only there may a line start with its own.
    std::vector<std::string> tasks;  ///< The prefixes that its checkpoint lists.
    bool is_trained_here = false;    ///< If so, it may have learnt to translate after any prefix.
    Conventions conventions;
  };

  /// Throws an InputError for a prefix or a language that the model cannot take.
  Prefixer(Vocabulary vocabulary, const DecodeSettings& settings, Model model);

  /// Takes a tidy line's own prefix off it, or else gives it the usual one. Only now is a missing language an
  /// InputError, so that a server can leave it to each call.
  Prefixed operator()(std::string_view line) const;

  const Model& model() const { return _model; }
  /// The token of the target's language, if that starts each translation.
  const std::vector<Token>& target_language() const { return _target_language; }
  /// What each target starts with in training.
  const std::vector<Token>& target_lead() const;
  /// Differs if the settings make any of the above differ.
  std::string cache_key() const;

 private:
  void take_languages(const DecodeSettings& settings);
  Prompt prompt_for(std::string_view prefix) const;
  std::size_t prefix_length(std::string_view line) const;

  Vocabulary _vocabulary;
  Model _model;
  std::string _prefix;
  std::vector<Token> _source_lead;  // Before any prefix.
  std::vector<Token> _target_language;
  Prompt _usual;
};

}  // namespace zoo::nmt
