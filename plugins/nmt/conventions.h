#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/tokenizer.h"

namespace zoo::nmt {

/// How a pretrained model expects its text to be framed.
struct Conventions {
  /// By code. In M2M100 and NLLB each side starts with the token of its language.
  std::map<std::string, Token> languages;
  bool names_target_in_source = false;  ///< As MADLAD's "<2de>" does; the source's language is not named.
  std::vector<Token> side_opening;      ///< BART starts each side with "<s>".
  bool takes_lines_whole = false;       ///< It is not known to translate, and has no tasks to tell.
  bool follows_instructions = false;    ///< So the tasks that it lists are not all that it can do.

  /// Throws an InputError with suggestions, which names `place`.
  Token language_token(const std::string& code, std::string_view place) const;

  std::string to_asset() const;
  static Conventions from_asset(std::string_view asset);
};

}  // namespace zoo::nmt
