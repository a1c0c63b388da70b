#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/backbone.h"
#include "zoo/packing.h"
#include "zoo/tokenizer.h"

namespace zoo::qe {

/// Neighbouring words of a line, with all that stands between them, as an encoder's tokens.
struct Subwords {
  Subwords() = default;
  Subwords(const Tokenizer& tokenizer, std::span<const std::string_view> written);

  std::size_t size() const { return encoding.tokens.size(); }

  Encoding encoding;
  std::vector<Encoding::Span> words;  ///< In the same bytes as the encoding's spans.
};

/// Which tokens' states are averaged for each row of a result.
class Pooling {
 public:
  /// Returns the first of them.
  std::int64_t add_rows(std::size_t count);
  void add(std::int64_t token, std::int64_t row);
  void store(const std::string& name, Batch& batch) const;

 private:
  std::vector<std::int64_t> _tokens;
  std::vector<std::int64_t> _rows;
  std::vector<float> _counts;  // By row.
};

/// Packs texts for an encoder. One that is too long goes in even parts, so that every token is read.
class SubwordBatch {
 public:
  /// What `pool` takes. These two have a row for each call of `add`: the mean of all its tokens, and of the
  /// first of each part.
  static constexpr const char* means = "means";
  static constexpr const char* starts = "starts";
  /// A row for each word of the first texts, and one for the markers at each end; the second texts have that
  /// only at their end.
  static constexpr const char* first_words = "first_words";
  static constexpr const char* second_words = "second_words";

  SubwordBatch(const Tokenizer& tokenizer, std::int64_t max_length)
      : _tokenizer(tokenizer), _max_length(max_length) {}

  /// One text, or two that are read together. Returns the number of parts.
  std::size_t add(const Subwords& first, const Subwords* second = nullptr);

  void store(Batch& batch) const;

 private:
  std::size_t count_parts(const Subwords& first, const Subwords* second) const;

  const Tokenizer& _tokenizer;
  std::int64_t _max_length;
  PackedTokens _tokens;
  std::vector<std::int64_t> _types;
  Pooling _means;
  Pooling _starts;
  Pooling _first_words;
  Pooling _second_words;
};

Backbone::Output encode_subwords(const Backbone& backbone, const Batch& batch, bool wants_layers);

/// [tokens, width] to [rows, width], in float32.
at::Tensor pool(const at::Tensor& states, const Batch& batch, const std::string& name);

}  // namespace zoo::qe
