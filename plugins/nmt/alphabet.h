#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zoo::nmt {

/// The characters beyond ASCII that a model met in training. Bytes can spell any other, but to no avail.
class Alphabet {
 public:
  /// For a model whose training text is not known. It lacks nothing.
  Alphabet() = default;
  explicit Alphabet(std::string_view characters);

  void add(std::string_view text);
  /// A capital is known if its small letter is.
  bool lacks_any_of(std::string_view text) const;
  std::string characters() const;

 private:
  std::vector<bool> _is_known;
};

}  // namespace zoo::nmt
