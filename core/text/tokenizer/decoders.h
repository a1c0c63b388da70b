#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/description.h"

namespace zoo::tokenizer {

/// Turns tokens, as the file spells them, back into text.
class Decoder {
 public:
  struct Place {
    bool is_first = false;
    bool is_last = false;
  };

  explicit Decoder(const Field& field);

  /// The bytes that a token adds to a text, which may be a part of a character.
  std::string spell(std::string_view token, Place place) const;
  /// Valid UTF-8.
  std::string operator()(std::span<const std::string_view> tokens) const;

 private:
  using Step = std::function<void(std::string& token, Place place)>;

  void read(const Field& field);

  std::vector<Step> _token_steps;
  std::vector<Step> _text_steps;  // Those after a step that fuses all tokens into one.
  bool _is_fused = false;
};

}  // namespace zoo::tokenizer
