#include <algorithm>
#include <stdexcept>

#include "zoo/memory.h"
#include "zoo/records.h"
#include "zoo/text.h"

namespace zoo::records {
namespace {

constexpr std::size_t cells_per_flush = std::size_t{1} << 15U;

std::size_t width_of(const Field& field) {
  std::size_t width = 1;
  for (const Field& child : field.children) width += width_of(child);
  return width;
}

template <typename T>
const T& held_as(const Value& value, const Field& field) {
  if (const T* held = std::get_if<T>(&value.held)) return *held;
  throw std::logic_error(cat("a value for the field ", quote(field.name), " has another type"));
}

void add_null(Column& column) {
  column.nulls.resize(column.size);
  column.nulls.push_back(true);
  const Type type = column.field->type;
  if (type == Type::Boolean || type == Type::Integer) {
    column.add(type == Type::Boolean ? Value(false) : Value(0));
  } else if (type == Type::Real) {
    column.add_real(0);
  } else if (type == Type::Text || type == Type::Bytes) {
    column.add_text("");
  } else {
    if (type == Type::Struct) std::ranges::for_each(column.children, add_null);
    column.end_cell();
  }
}

void add_members(Column& column, const Row& members) {
  if (members.size() != column.children.size()) {
    throw std::logic_error(
        cat("a record has ", members.size(), " values for ", column.children.size(), " fields"));
  }
  for (std::size_t i = 0; i < members.size(); ++i) column.children[i].add(members[i]);
}

}  // namespace

Column::Column(const Field& own) : field(&own), children(own.children.begin(), own.children.end()) {}

void Column::add(const Value& value) {
  if (std::holds_alternative<std::monostate>(value.held)) {
    add_null(*this);
    return;
  }
  switch (field->type) {
    case Type::Boolean:
      integers.push_back(held_as<bool>(value, *field) ? 1 : 0);
      ++size;
      break;
    case Type::Integer:
      integers.push_back(held_as<std::int64_t>(value, *field));
      ++size;
      break;
    case Type::Real:
      add_real(held_as<double>(value, *field));
      break;
    case Type::Text:
    case Type::Bytes:
      add_text(held_as<std::string>(value, *field));
      break;
    case Type::List:
      for (const Value& item : held_as<Row>(value, *field)) children.at(0).add(item);
      end_cell();
      break;
    case Type::Struct:
      add_members(*this, held_as<Row>(value, *field));
      end_cell();
  }
}

void Column::end_cell() {
  ++size;
  if (field->type == Type::List) {
    offsets.push_back(static_cast<std::int64_t>(children.at(0).size));
    return;
  }
  for (const Column& member : children) {
    if (member.size == size) continue;
    throw std::logic_error(cat("a record needs one value for the field ", quote(member.field->name)));
  }
}

void Column::clear() {
  size = 0;
  nulls.clear();
  integers.clear();
  reals.clear();
  offsets.resize(1);
  bytes.clear();
  std::ranges::for_each(children, &Column::clear);
}

std::vector<Cell> Cell::items() const {
  std::vector<Cell> all;
  for (auto item = column.offsets.at(row); item < column.offsets.at(row + 1); ++item) {
    all.push_back({column.children.at(0), static_cast<std::size_t>(item)});
  }
  return all;
}

Cell Cell::operator[](std::string_view member) const {
  for (const Column& child : column.children) {
    if (child.field->name == member) return {child, row};
  }
  throw std::logic_error(cat("the records have no field ", quote(member)));
}

Batch::Batch(Schema schema)
    : _field(std::make_shared<const Field>(Field{"", Type::Struct, std::move(schema)})), _rows(*_field) {}

Sink::~Sink() = default;

void Sink::add(const Row& row) {
  add_members(batch.rows(), row);
  end_row();
}

void Sink::end_row() {
  batch.rows().end_cell();
  if (_rows_per_flush == 0) _rows_per_flush = (cells_per_flush / width_of(*batch.rows().field)) + 1;
  if (++_rows_unflushed < _rows_per_flush) return;
  _rows_unflushed = 0;
  flush();
  // What is kept may move, when its buffers next grow.
  if (batch.size() > 0) require_memory(batch.size() / _rows_per_flush * cells_per_flush * sizeof(double));
}

void Sink::flush() {}

}  // namespace zoo::records
