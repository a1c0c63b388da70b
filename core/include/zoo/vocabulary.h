#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/inputs.h"

namespace zoo {

using Token = std::int64_t;

/// Turns text into token ids and back: a SentencePiece model, a tokenizer.json, or a list of blank-separated
/// words.
/// Copies are cheap, and threads may share one.
class Vocabulary {
 public:
  /// What a network makes of a tokenizer.json.
  struct Roles {
    std::int64_t size = 0;       ///< The network's number of ids.
    std::optional<Token> start;  ///< Left out, it is the end.
    std::string end = "</s>";
    /// The added tokens that stand for text, such as "<extra_id_0>". The others are markup: they have no
    /// spelling, and a text that spells one is cut like any other.
    std::map<std::string, Token> added;
    bool puts_blank_first = false;  ///< So that the first word is cut like the others.
  };

  /// From the bytes that `read` or VocabularyLearner gives, which a model stores as an asset.
  explicit Vocabulary(std::string_view asset);

  /// A user's SentencePiece model, or a list with a token on each line, as OpenNMT's.
  static std::string read(const InputFile& file);

  /// The asset for a SentencePiece model that only cuts text: `tokens` spells each id, and "" is one without
  /// text.
  static std::string renumbered(std::string_view sentencepiece, const std::vector<std::string>& tokens,
                                Token start, Token end, Token unknown);
  /// The asset for a Hugging Face tokenizer.json.
  static std::string of_tokenizer(std::string_view json, const Roles& roles);
  /// The same, for a folder that has only a SentencePiece model.
  static std::string widened(std::string_view sentencepiece, std::int64_t size, Token start,
                             const std::map<std::string, Token>& added);
  /// The same, for GPT-2's kind. `tokens` are in its alphabet and in the order of merging; the first id after
  /// them is the end. With none, there is one for each byte.
  static std::string byte_pairs(const std::vector<std::string>& tokens, std::int64_t size);

  std::int64_t size() const;
  /// What a decoder is first given. Mostly that is the end.
  Token start() const;
  Token end() const;
  Token unknown() const;
  /// The ids that a decoder must not give.
  const std::vector<Token>& markers() const;

  /// `text` is tidy (see unicode.h). The end is not added.
  std::vector<Token> encode(std::string_view text) const;
  /// Always valid UTF-8, on one line.
  std::string decode(std::span<const Token> tokens) const;
  /// Its bytes, after a blank if it starts a word. A marker has none.
  const std::string& spelling(Token token) const;
  /// The id of a token that is not cut from text, such as ">>fra<<".
  std::optional<Token> find(const std::string& token) const;
  /// Whether each id stands for the same text in both.
  bool numbers_like(const Vocabulary& other) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> _impl;
};

/// Learns a SentencePiece vocabulary from an even sample of the text it is shown, so in bounded memory.
class VocabularyLearner {
 public:
  struct Options {
    std::string method = "bpe";        ///< Or "unigram", or "char".
    std::optional<std::int64_t> size;  ///< The most tokens. Left out, it follows the amount of text.
    bool has_byte_fallback = true;     ///< Spells rare characters in bytes, so that nothing is unknown.
  };

  /// `line` is tidy.
  void add(std::string_view line);

  /// The asset. Throws an InputError if there was no text or the size is too small for its characters.
  std::string learn(const Options& options) const;

 private:
  struct Sampled {
    std::uint64_t lot;
    std::string text;
  };

  std::vector<Sampled> _sample;
  std::size_t _sample_bytes = 0;
  std::uint64_t _highest_lot = UINT64_MAX;
  std::uint64_t _all_bytes = 0;
};

}  // namespace zoo
