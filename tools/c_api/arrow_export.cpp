#include <algorithm>
#include <array>

#include "tools/c_api/arrow.h"
#include "zoo/unicode.h"

namespace zoo::c_api {
namespace {

using records::Column;
using records::Field;
using records::Type;

/// What an exported structure owns. A consumer may move a child out, and release it later.
template <typename Exported>
struct Children {
  explicit Children(std::size_t count) : members(count) {
    for (Exported& member : members) pointers.push_back(&member);
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (Exported& member : members) {
      if (member.release != nullptr) member.release(&member);
    }
  }

  std::vector<Exported> members;
  std::vector<Exported*> pointers;
};

struct OwnedSchema {
  Children<ArrowSchema> children;
  std::string name;
};

struct OwnedArray {
  Children<ArrowArray> children;
  std::shared_ptr<const records::Batch> batch;
  std::vector<std::uint8_t> validity;
  std::vector<std::uint8_t> truths;
  std::vector<const void*> buffers;
};

template <typename Owned, typename Exported>
void release(Exported* exported) {
  delete static_cast<Owned*>(exported->private_data);
  exported->release = nullptr;
}

template <typename IsSet>
std::vector<std::uint8_t> bitmap(std::size_t size, const IsSet& is_set) {
  std::vector<std::uint8_t> bits((size / 8) + 1);
  for (std::size_t i = 0; i < size; ++i) bits[i / 8] |= (is_set(i) ? 1U : 0U) << (i % 8);
  return bits;
}

void export_field(const Field& field, ArrowSchema& out) {
  constexpr std::array formats{"b", "l", "g", "U", "Z", "+L", "+s"};
  std::unique_ptr<OwnedSchema> owned(
      new OwnedSchema{Children<ArrowSchema>(field.children.size()), field.name});
  for (std::size_t i = 0; i < field.children.size(); ++i) {
    export_field(field.children[i], owned->children.members[i]);
  }
  out = {.format = formats.at(static_cast<std::size_t>(field.type)),
         .name = owned->name.c_str(),
         .flags = ARROW_FLAG_NULLABLE,
         .n_children = std::ssize(field.children),
         .children = owned->children.pointers.data(),
         .release = release<OwnedSchema>};
  out.private_data = owned.release();
}

/// Arrow wants text to be valid.
void mend_texts(Column& column) {
  std::ranges::for_each(column.children, mend_texts);
  if (column.field->type != Type::Text ||
      std::ranges::all_of(column.bytes, [](unsigned char c) { return c < 0x80; })) {
    return;
  }
  Column mended(*column.field);
  for (std::size_t row = 0; row < column.size; ++row) {
    mended.add_text(to_utf8(to_code_points(column.text(row))));
  }
  mended.nulls = column.nulls;
  column = std::move(mended);
}

void export_column(const std::shared_ptr<const records::Batch>& batch, const Column& column,
                   ArrowArray& out) {
  std::unique_ptr<OwnedArray> owned(new OwnedArray{Children<ArrowArray>(column.children.size()), batch});
  for (std::size_t i = 0; i < column.children.size(); ++i) {
    export_column(batch, column.children[i], owned->children.members[i]);
  }
  if (!column.nulls.empty()) {
    owned->validity = bitmap(column.size, [&](std::size_t row) { return !column.is_null(row); });
  }

  std::vector<const void*>& buffers =
      owned->buffers = {column.nulls.empty() ? nullptr : owned->validity.data()};
  const Type type = column.field->type;
  if (type == Type::Boolean) {
    owned->truths = bitmap(column.size, [&](std::size_t row) { return column.integers[row] != 0; });
    buffers.push_back(owned->truths.data());
  }
  if (type == Type::Integer) buffers.push_back(column.integers.data());
  if (type == Type::Real) buffers.push_back(column.reals.data());
  if (type == Type::Text || type == Type::Bytes || type == Type::List) {
    buffers.push_back(column.offsets.data());
  }
  if (type == Type::Text || type == Type::Bytes) buffers.push_back(column.bytes.data());
  out = {.length = static_cast<std::int64_t>(column.size),
         .null_count = std::ranges::count(column.nulls, true),
         .n_buffers = std::ssize(buffers),
         .n_children = std::ssize(column.children),
         .buffers = buffers.data(),
         .children = owned->children.pointers.data(),
         .release = release<OwnedArray>};
  out.private_data = owned.release();
}

}  // namespace

void export_schema(const records::Schema& schema, ArrowSchema& out) {
  export_field({"", Type::Struct, schema}, out);
}

void export_rows(records::Batch rows, ArrowArray& out) {
  mend_texts(rows.rows());
  const auto batch = std::make_shared<const records::Batch>(std::move(rows));
  export_column(batch, batch->rows(), out);
}

}  // namespace zoo::c_api
