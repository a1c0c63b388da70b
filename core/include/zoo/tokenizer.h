#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zoo {

using Token = std::int64_t;

/// A text, or a pair of them, as a network takes it. Each vector has an element for each token.
struct Encoding {
  /// The bytes of the raw text that a token stands for. A marker's span is empty.
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::vector<Token> tokens;
  std::vector<Span> spans;
  std::vector<std::int8_t> texts;  ///< 0 or 1 for the text that it comes from; -1 for a marker.
  std::vector<std::int8_t> types;  ///< BERT's token types.
};

/// Cuts raw text as a pretrained network expects. Threads may share one.
class Tokenizer {
 public:
  virtual ~Tokenizer();

  virtual std::int64_t size() const = 0;
  /// `text` is UTF-8. No marker is added, and nothing is cut off.
  virtual Encoding encode(std::string_view text) const = 0;
  /// Sets one text or two among the network's markers, such as [CLS] and [SEP]. `second` may be null.
  virtual Encoding frame(const Encoding& first, const Encoding* second) const = 0;
  /// Without the markers.
  virtual std::string decode(std::span<const Token> tokens) const = 0;
  /// The id of a token as the tokenizer's file spells it.
  virtual std::optional<Token> find(const std::string& token) const = 0;
};

}  // namespace zoo
