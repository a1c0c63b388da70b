#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// Typed rows, which go into prediction and come out of it.
namespace zoo::records {

enum class Type : std::uint8_t { Boolean, Integer, Real, Text, Bytes, List, Struct };

/// The name and type of a column. Any cell may be null.
struct Field {
  /// Values of `digits` beside a number of significant ones.
  static constexpr int all_digits = -1;
  static constexpr int as_float = 0;
  static constexpr int millionths = -2;  ///< For shares from 0 to 1. They are quick to spell.

  std::string name;
  Type type = Type::Text;
  std::vector<Field> children;  ///< A struct's members, or a list's one kind of item.
  bool is_optional = false;     ///< JSON leaves its key out, in place of null.
  int digits = all_digits;      ///< How a real is written.
  /// Of a struct of plain values: a flat format has a column for each, named with this before it.
  std::string flat_prefix;
  /// Of a text, such as an id: Parquet stores it as numbers, truths or dates if all its cells are those.
  bool may_be_typed = false;
  std::vector<std::string> values;  ///< All the texts that it may hold, if they are known.

  static Field list(std::string name, Type item) { return {std::move(name), Type::List, {{"item", item}}}; }
  static Field list(std::string name, std::vector<Field> members) {
    return {std::move(name), Type::List, {{"item", Type::Struct, std::move(members)}}};
  }
  static Field optional(std::string name, Type type) { return {std::move(name), type, {}, true}; }
};

using Schema = std::vector<Field>;

/// A cell on its way into a column. A range is a list, or a struct's members in their order.
struct Value {
  Value() = default;
  template <typename T>
    requires(!std::same_as<T, Value>)
  Value(const T& given) {  // NOLINT(*-explicit-constructor): a row is written as its plain values.
    if constexpr (std::same_as<T, bool>) {
      held = given;
    } else if constexpr (std::integral<T>) {
      held = static_cast<std::int64_t>(given);
    } else if constexpr (std::floating_point<T>) {
      held = static_cast<double>(given);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      held = std::string(given);
    } else if constexpr (requires { given.has_value(); }) {
      if (given) held = Value(*given).held;
    } else {
      held = std::vector<Value>(given.begin(), given.end());
    }
  }

  std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<Value>> held;
};

using Row = std::vector<Value>;

/// The cells of one field, in the buffers of Arrow's layout. Adding one of another type is a logic error.
struct Column {
  /// It refers to the field.
  explicit Column(const Field& own);

  void add(const Value& value);
  /// These two are the quick way, for a Real and for a Text or Bytes.
  void add_real(double number) {
    reals.push_back(number);
    ++size;
  }
  void add_text(std::string_view text) {
    offsets.push_back(std::ssize(bytes += text));
    ++size;
  }
  /// Ends a list or a struct, whose parts were added to `children`.
  void end_cell();
  void clear();

  bool is_null(std::size_t row) const { return row < nulls.size() && nulls[row]; }
  std::string_view text(std::size_t row) const {
    return std::string_view(bytes).substr(offsets[row], offsets[row + 1] - offsets[row]);
  }

  const Field* field;
  std::size_t size = 0;
  std::vector<bool> nulls;             ///< It ends with the last null.
  std::vector<std::int64_t> integers;  ///< Truths too.
  std::vector<double> reals;
  std::vector<std::int64_t> offsets{0};  ///< Into `bytes`, or a list's child.
  std::string bytes;
  std::vector<Column> children;
  bool stays_text = false;  ///< It overrules Field::may_be_typed.
};

/// A place in a column, to read.
struct Cell {
  const Column& column;
  std::size_t row;

  bool is_null() const { return column.is_null(row); }
  std::int64_t integer() const { return column.integers.at(row); }
  double real() const { return column.reals.at(row); }
  std::string_view text() const { return column.text(row); }
  /// Of a list.
  std::vector<Cell> items() const;
  /// Of a struct.
  Cell operator[](std::string_view member) const;

  /// As nlohmann's `json`, or a class like it.
  template <typename Json>
  Json to() const {
    if (is_null()) return nullptr;
    const Type type = column.field->type;
    if (type == Type::Boolean) return integer() != 0;
    if (type == Type::Integer) return integer();
    if (type == Type::Real) return real();
    if (type != Type::List && type != Type::Struct) return std::string(text());
    Json json = type == Type::List ? Json::array() : Json::object();
    if (type == Type::List) {
      for (const Cell& item : items()) json.push_back(item.to<Json>());
      return json;
    }
    for (const Column& member : column.children) {
      if (member.field->is_optional && member.is_null(row)) continue;
      json[member.field->name] = Cell{member, row}.to<Json>();
    }
    return json;
  }
};

/// Rows of one schema, stored by column.
class Batch {
 public:
  explicit Batch(Schema schema);

  const Schema& schema() const { return _field->children; }
  std::size_t size() const { return _rows.size; }

  /// All the rows, as a column of structs.
  Column& rows() { return _rows; }
  const Column& rows() const { return _rows; }
  Cell operator[](std::size_t row) const { return {_rows, row}; }

 private:
  std::shared_ptr<const Field> _field;
  Column _rows;
};

/// Takes rows, and passes them on in batches.
class Sink {
 public:
  explicit Sink(Schema schema) : batch(std::move(schema)) {}
  virtual ~Sink();

  void add(const Row& row);
  /// The quick way: add a cell to each column, and end the row.
  Column& column(std::size_t index) { return batch.rows().children[index]; }
  void end_row();

  /// Passes on the rows so far, if the format allows it. The default keeps them all.
  virtual void flush();
  virtual void finish() { flush(); }

  Batch batch;  ///< What has not been passed on.

 private:
  std::size_t _rows_unflushed = 0;
  std::size_t _rows_per_flush = 0;
};

/// Writes CSV, or what the ending names: .tsv, .jsonl, .json or, without lists, .parquet. Throws an
/// InputError for an ending that promises another format.
std::unique_ptr<Sink> open_sink(std::ostream& out, const std::string& ending, Schema schema);

}  // namespace zoo::records
