#include "core/text/tokenizer/description.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/format.h"
#include "core/text/tokenizer/characters.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::tokenizer {
namespace {

using Tree = nlohmann::json;

constexpr std::size_t max_file_bytes = std::size_t{128} << 20U;
constexpr std::size_t max_levels = 32;
constexpr std::size_t max_values = 1'000'000;
constexpr std::size_t max_token_bytes = 4096;  // Which bounds the work for each byte of a text.
constexpr std::int64_t max_id = (1 << 22) - 1;

[[noreturn]] void damaged(std::string_view problem) {
  throw InputError(cat("tokenizer.json ", problem, ". Download or save it again."));
}

/// The `tokenizers` library divides a number's digits by a power of ten, which may miss the nearest double.
/// That last bit decides between cuts of equal score, such as "." ".." and ".." ".".
double as_the_library_reads(double value, std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos || text.size() > 20 ||
      text.find_first_of("eE") != std::string_view::npos) {
    return value;
  }
  std::uint64_t digits = 0;
  double scale = 1;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= '0') digits = (digits * 10) + (text[i] - '0');
    if (i > point) scale *= 10;
  }
  return std::copysign(static_cast<double>(digits) / scale, value);
}

/// Takes the parser's events, and builds a tree of all but the tables.
class DescriptionReader final : public nlohmann::json_sax<Tree> {
 public:
  explicit DescriptionReader(Description& into) : _root(*into.tree), _tables(into.tables) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool number_integer(std::int64_t value) override { return add_integer(value); }
  bool number_unsigned(std::uint64_t value) override {
    return add_integer(static_cast<std::int64_t>(std::min<std::uint64_t>(value, INT64_MAX)));
  }
  bool number_float(double value, const std::string& text) override {
    if (!is_in(Table::Vocabulary, 2)) return add(value);
    _tables.scores.push_back(as_the_library_reads(value, text));
    return true;
  }

  bool string(std::string& value) override {
    if (is_in(Table::Vocabulary, 2)) return add_token(value);
    if (is_in(Table::Merges, 2)) {
      _tables.merged.add(value);
    } else if (!is_in(Table::Merges, 1)) {
      add(std::move(value));
    } else if (!value.starts_with("#version")) {
      const std::size_t blank = value.find(' ');
      if (blank == std::string::npos) damaged(cat("has the merge ", quote(value), ", which is not a pair"));
      _tables.merged.add(std::string_view(value).substr(0, blank));
      _tables.merged.add(std::string_view(value).substr(blank + 1));
    }
    return true;
  }

  bool key(std::string& value) override {
    if (is_in(Table::Vocabulary, 1)) return add_token(value);
    _key = std::move(value);
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return open(Tree::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(Tree::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(std::size_t place, const std::string& /*token*/,
                   const Tree::exception& /*error*/) override {
    damaged(cat("is not JSON from byte ", with_commas(static_cast<std::int64_t>(place)), " on"));
  }

 private:
  enum class Table : std::uint8_t { Vocabulary, Merges };

  bool is_in(Table table, std::size_t level) const { return _table == table && _table_level == level; }

  Tree& place(Tree value) {
    if (_table_level > 0) damaged("has an odd entry in model.vocab or model.merges");
    if (++_values > max_values) damaged("has over a million settings, the limit");
    if (_open.empty()) return _root = std::move(value);
    Tree& parent = *_open.back();
    return parent.is_array() ? parent.emplace_back(std::move(value)) : parent[_key] = std::move(value);
  }

  bool add(Tree value) {
    place(std::move(value));
    return true;
  }

  bool add_token(const std::string& token) {
    if (token.size() > max_token_bytes) {
      damaged(cat("has a token of over ", max_token_bytes, " bytes, the limit"));
    }
    _tables.tokens.add(token);
    return true;
  }

  bool add_integer(std::int64_t value) {
    if (is_in(Table::Vocabulary, 2)) return number_float(static_cast<double>(value), "");
    if (!is_in(Table::Vocabulary, 1)) return add(value);
    if (value < 0 || value > max_id) damaged(cat("has the id ", value, ", and the limit is ", max_id));
    _tables.ids.push_back(value);
    return true;
  }

  bool open(Tree::value_t kind) {
    if (_table_level == 1 && kind == Tree::value_t::array) {
      ++_table_level;
    } else if (_table_level == 0 && _open.size() == 2 && _is_in_model &&
               (_key == "vocab" || _key == "merges")) {
      _table = _key == "vocab" ? Table::Vocabulary : Table::Merges;
      _table_level = 1;
    } else {
      if (_open.size() == max_levels) damaged(cat("is nested over ", max_levels, " deep, the limit"));
      if (_open.size() == 1) _is_in_model = _key == "model";
      _open.push_back(&place(kind));
    }
    return true;
  }

  bool close() {
    if (_table_level == 0) {
      _open.pop_back();
      return true;
    }
    --_table_level;
    if (_tables.merged.size() % 2 != 0) damaged("has a merge that is not a pair");
    if (_tables.tokens.size() != std::max(_tables.ids.size(), _tables.scores.size()) ||
        (!_tables.ids.empty() && !_tables.scores.empty())) {
      damaged("has a token without its id or score");
    }
    return true;
  }

  Tree& _root;
  Tables& _tables;
  std::vector<Tree*> _open;
  std::string _key;
  std::size_t _values = 0;
  bool _is_in_model = false;
  Table _table = Table::Vocabulary;
  std::size_t _table_level = 0;
};

}  // namespace

Field::operator bool() const {
  return _value != nullptr && !_value->is_null();
}

bool Field::is_text() const {
  return *this && _value->is_string();
}

Field Field::operator[](const std::string& key) const {
  if (*this && !_value->is_object()) fail("must be an object");
  return {*this && _value->contains(key) ? &(*_value)[key] : nullptr,
          _place.empty() ? key : _place + '.' + key};
}

std::vector<Field> Field::items() const {
  std::vector<Field> fields;
  if (!*this) return fields;
  if (!_value->is_array()) fail("must be a list");
  fields.reserve(_value->size());
  for (Tree& item : *_value) fields.emplace_back(&item, cat(_place, '[', fields.size(), ']'));
  return fields;
}

std::string Field::text() const {
  if (!is_text()) fail("must be a text");
  return std::exchange(*_value, nullptr).get<std::string>();
}

std::string Field::character() const {
  std::string result = text();
  if (result.empty() || character_at(result, 0).size != result.size()) fail("must be one character");
  return result;
}

bool Field::flag(bool otherwise) const {
  if (!*this) return otherwise;
  if (!_value->is_boolean()) fail("must be true or false");
  return std::exchange(*_value, nullptr).get<bool>();
}

std::int64_t Field::count() const {
  if (!*this || !_value->is_number_integer() || *_value < 0 || *_value > max_id) {
    fail(cat("must be a whole number from 0 to ", max_id));
  }
  return std::exchange(*_value, nullptr).get<std::int64_t>();
}

double Field::number(double otherwise) const {
  if (!*this) return otherwise;
  if (!_value->is_number()) fail("must be a number");
  return std::exchange(*_value, nullptr).get<double>();
}

void Field::pass_over() const {
  if (*this) *_value = nullptr;
}

void Field::refuse(std::string_view found) const {
  fail(cat("is ", quote(found), ", which zoo does not implement"));
}

void Field::fail(std::string_view problem) const {
  throw InputError(
      cat("tokenizer.json: ", _place.empty() ? "the whole" : printable(_place), ' ', problem, '.'));
}

void Field::refuse_unread() const {
  if (!*this) return;
  if (_value->is_object()) {
    for (const auto& item : _value->items()) (*this)[item.key()].refuse_unread();
  } else if (_value->is_array()) {
    for (const Field& item : items()) item.refuse_unread();
  } else {
    refuse(_value->is_string() ? _value->get<std::string>() : _value->dump());
  }
}

void TextList::add(std::string_view text) {
  _bytes.insert(_bytes.end(), text.begin(), text.end());
  _ends.push_back(static_cast<std::uint32_t>(_bytes.size()));
}

Description::Description(std::string_view file) : tree(std::make_shared<Tree>()) {
  if (file.size() > max_file_bytes) damaged(cat("is over ", format_bytes(max_file_bytes), ", the limit"));
  require_memory(3 * file.size());
  DescriptionReader reader(*this);
  Tree::sax_parse(file.begin(), file.end(), &reader);
  if (tables.tokens.size() == 0) damaged("has no tokens in model.vocab");
}

}  // namespace zoo::tokenizer
