#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/tokenizer.h"

namespace zoo::tokenizer {

/// A value of tokenizer.json, which may be absent. Reading it uses it up, so that what no stage has read can
/// be refused. Every mistake is an InputError that names its place.
class Field {
 public:
  Field(nlohmann::json* value, std::string place) : _value(value), _place(std::move(place)) {}

  /// Neither absent nor null.
  explicit operator bool() const;
  bool is_text() const;
  Field operator[](const std::string& key) const;
  /// None if it is absent.
  std::vector<Field> items() const;

  std::string text() const;
  std::string text(std::string_view otherwise) const { return *this ? text() : std::string(otherwise); }
  /// A text of one character.
  std::string character() const;
  bool flag(bool otherwise) const;
  /// From 0 to the highest id.
  std::int64_t count() const;
  std::int64_t count(std::int64_t otherwise) const { return *this ? count() : otherwise; }
  double number(double otherwise) const;
  /// For what cannot change a token.
  void pass_over() const;

  /// Says that this value, which was `found`, is not implemented.
  [[noreturn]] void refuse(std::string_view found) const;
  [[noreturn]] void fail(std::string_view problem) const;
  void refuse_unread() const;

 private:
  nlohmann::json* _value;
  std::string _place;
};

/// Many short texts in one buffer.
class TextList {
 public:
  void add(std::string_view text);
  std::size_t size() const { return _ends.size() - 1; }
  std::string_view operator[](std::size_t i) const {
    return {_bytes.data() + _ends[i], _ends[i + 1] - _ends[i]};
  }

 private:
  std::vector<char> _bytes;
  std::vector<std::uint32_t> _ends{0};
};

/// The model's two long lists, which as a tree of JSON would take ten times the memory.
struct Tables {
  TextList tokens;
  std::vector<Token> ids;      ///< Of each token, unless there are scores: then its place is its id.
  std::vector<double> scores;  ///< Unigram's.
  TextList merged;             ///< The left and the right part of each merge, in turn.
};

/// A parsed tokenizer.json, of at most 128 MB, 32 levels, and a million values outside the tables.
struct Description {
  explicit Description(std::string_view file);

  Field root() const { return {tree.get(), ""}; }

  std::shared_ptr<nlohmann::json> tree;
  Tables tables;
};

}  // namespace zoo::tokenizer
