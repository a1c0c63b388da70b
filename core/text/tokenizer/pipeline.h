#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/text/tokenizer/added_tokens.h"
#include "core/text/tokenizer/decoders.h"
#include "core/text/tokenizer/models.h"
#include "core/text/tokenizer/normalizers.h"
#include "core/text/tokenizer/post_processors.h"
#include "core/text/tokenizer/pre_tokenizers.h"
#include "zoo/tokenizer.h"

namespace zoo::tokenizer {

/// The stages that a Hugging Face tokenizer.json describes.
class Pipeline final : public Tokenizer {
 public:
  /// Throws an InputError that names what is damaged or not implemented.
  explicit Pipeline(std::string_view file) : Pipeline(Description(file)) {}

  std::int64_t size() const override { return _size; }
  Encoding encode(std::string_view text) const override;
  Encoding frame(const Encoding& first, const Encoding* second) const override;
  std::string decode(std::span<const Token> tokens) const override;
  std::optional<Token> find(const std::string& token) const override;

  std::optional<Token> unknown() const { return _model->unknown(); }
  /// The bytes that each token adds in the middle of a text; none for an added one.
  std::vector<std::string> spellings() const;

  /// From now on only these added tokens are taken out of a text, and the others are never cut from one.
  void limit_added_tokens(const std::map<std::string, Token>& kept);

 private:
  explicit Pipeline(Description description);

  void look_for(const std::vector<AddedToken>& tokens);
  void cut_normalized(AlignedText text, std::string_view raw, Encoding& result) const;
  void cut_words(const Words& words, std::string_view raw, Encoding& result) const;
  void append(const Piece& piece, const AlignedText& text, std::string_view raw, Encoding& result) const;

  std::unique_ptr<Model> _model;
  std::vector<AddedToken> _added;
  std::int64_t _size;
  Normalizer _normalizer;
  PreTokenizer _pre_tokenizer;
  PostProcessor _post_processor;
  Decoder _decoder;
  AddedTokenFinder _find_raw;
  AddedTokenFinder _find_normalized;
  std::unordered_map<std::string, Token> _added_ids;
  std::unordered_map<Token, std::string> _added_spellings;  // Empty for a special one.
};

}  // namespace zoo::tokenizer
