#include "core/io/arrow/ipc_reader.h"

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/byte_size.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "core/io/arrow/arrow_cells.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/outputs.h"

namespace zoo {
namespace {

constexpr std::int64_t texts_per_slice = 4096;
constexpr std::int64_t arrow_bytes_between_checks = std::int64_t{1} << 20U;
constexpr std::int64_t bytes_between_releases = std::int64_t{4} << 20U;
constexpr std::int64_t least_mapped_bytes = std::int64_t{256} << 10U;  // A few cells bring in many pages.
constexpr std::string_view end_of_stream("\xFF\xFF\xFF\xFF\0\0\0\0", 8);

/// Arrow unpacks a compressed batch whole, which must stay within `--memory`.
class BudgetedPool : public arrow::ProxyMemoryPool {
 public:
  explicit BudgetedPool(std::function<void()> make_room)
      : ProxyMemoryPool(arrow::system_memory_pool()), _make_room(std::move(make_room)) {}

  using ProxyMemoryPool::Allocate;

  arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
    if (size > arrow_bytes_between_checks - _unchecked) {
      _unchecked = 0;
      _make_room();
      try {
        require_memory(2 * static_cast<std::size_t>(size));  // What it is unpacked from is resident too.
      } catch (const std::exception& error) {
        return arrow::Status::OutOfMemory(error.what());
      }
    } else {
      _unchecked += std::max<std::int64_t>(size, 0);
    }
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

 private:
  std::function<void()> _make_room;
  std::int64_t _unchecked = 0;
};

bool has_members(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION) {
    return has_members(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  }
  if (type.id() == arrow::Type::DICTIONARY) {
    return has_members(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  return arrow::is_nested(type.id());
}

bool holds_text(const arrow::DataType& type) {
  if (type.id() == arrow::Type::DICTIONARY) {
    return holds_text(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

/// The file is mapped, and its pages are given back as they are done with. So a batch that is not compressed
/// may be of any size.
class IpcReader : public ColumnReader {
 public:
  explicit IpcReader(const InputFile& file) : _name(file.name), _pool([this] { release_pages(); }) {
    note_reading(file.path);
    const auto mapped = value_of(arrow::io::MemoryMappedFile::Open(file.path, arrow::io::FileMode::READ));
    _bytes = value_of(mapped->ReadAt(0, value_of(mapped->GetSize())));
    _input = std::make_shared<arrow::io::BufferReader>(_bytes);
    arrow::ipc::IpcReadOptions options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = &_pool;
    options.use_threads = false;
    if (std::string_view(*_bytes).starts_with("ARROW1")) {
      _file = value_of(arrow::ipc::RecordBatchFileReader::Open(_input, options));
    } else {
      _stream = value_of(arrow::ipc::RecordBatchStreamReader::Open(_input, options));
    }
    const std::shared_ptr<arrow::Schema> schema = _file ? _file->schema() : _stream->schema();
    for (int field = 0; field < schema->num_fields(); ++field) add_column(*schema->field(field), field);
    load_batch();
  }

  std::optional<std::size_t> rows_in(std::size_t group) override {
    if (group > 0 && _batch) load_batch();
    return _batch ? std::optional<std::size_t>(_batch->num_rows()) : std::nullopt;
  }

  std::vector<double> first_numbers(std::size_t column, std::size_t count) override {
    std::vector<double> values;
    if (_batch) copy_numbers(*slice(column, 0, static_cast<std::int64_t>(count)), values);
    return values;
  }

  void read_numbers(std::size_t /*group*/, std::size_t column, std::size_t piece,
                    const std::function<void(std::span<const double>)>& take) override {
    std::vector<double> values;
    for (std::int64_t first = 0; first < _batch->num_rows(); first += std::ssize(values)) {
      copy_numbers(*slice(column, first, static_cast<std::int64_t>(piece)), values);
      take(values);
    }
  }

  std::function<std::string_view()> read_texts(std::size_t /*group*/, std::size_t column) override {
    const auto* const extension =
        dynamic_cast<const arrow::ExtensionType*>(_batch->column(_fields[column])->type().get());
    const bool is_uuid = extension != nullptr && extension->extension_name() == "arrow.uuid";
    return [this, column, is_uuid, array = std::shared_ptr<arrow::Array>(), row = std::int64_t{0},
            text = std::string()]() mutable {
      if (row % texts_per_slice == 0) array = value_of(plain_array(slice(column, row, texts_per_slice)));
      (is_uuid ? spell_uuid : spell)(*array, row++ % texts_per_slice, text);
      return std::string_view(text);
    };
  }

 private:
  void check(const arrow::Status& status) const {
    if (status.IsOutOfMemory()) {
      throw InputError(cat(_name,
                           " has a compressed batch that does not fit in --memory. Raise that, or write ",
                           "the file in smaller batches, without compression, or as Parquet."));
    }
    if (!status.ok()) throw InputError(cat(_name, " cannot be read as Arrow: ", quote(status.message())));
  }

  template <typename T>
  T value_of(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  void add_column(const arrow::Field& field, int index) {
    if (has_members(*field.type())) {
      warn_of_nested(_name, field);
      return;
    }
    Column column = column_of(field);
    column.is_text = holds_text(*field.type());
    column.outgrows_float =
        column.is_number && field.type()->id() != arrow::Type::FLOAT && field.type()->bit_width() >= 32;
    columns.push_back(std::move(column));
    _fields.push_back(index);
  }

  /// The next that has rows, or null.
  void load_batch() {
    do {
      _batch.reset();
      if (_stream) {
        _batch = value_of(_stream->Next());
      } else if (_next_batch < _file->num_record_batches()) {
        _batch = value_of(_file->ReadRecordBatch(_next_batch++));
      }
    } while (_batch && _batch->num_rows() == 0);
    if (_batch) check(_batch->Validate());
    if (!_batch && _stream) check_end_of_stream();
  }

  void check_end_of_stream() const {
    if (value_of(_input->Tell()) < _bytes->size()) {
      throw InputError(_name +
                       " goes on behind the end of its Arrow stream. Give each stream as a file of its own.");
    }
    if (!std::string_view(*_bytes).ends_with(end_of_stream)) {
      warn(_name, ": the Arrow stream lacks its closing mark, so it may be cut short.");
    }
  }

  /// It is checked only now, since that reads all its pages.
  std::shared_ptr<arrow::Array> slice(std::size_t column, std::int64_t first, std::int64_t count) {
    std::shared_ptr<arrow::Array> part = _batch->column(_fields[column])->Slice(first, count);
    const std::int64_t bytes_per_cell = 1 + (arrow::util::TotalBufferSize(*part) / _batch->num_rows());
    _bytes_read += std::max(part->length() * bytes_per_cell, least_mapped_bytes);
    if (_bytes_read > bytes_between_releases) release_pages();
    check(part->ValidateFull());
    return part;
  }

  void release_pages() {
    _bytes_read = 0;
    madvise(const_cast<std::uint8_t*>(_bytes->data()), _bytes->size(), MADV_DONTNEED);
  }

  std::string _name;
  BudgetedPool _pool;
  std::shared_ptr<arrow::Buffer> _bytes;
  std::shared_ptr<arrow::io::BufferReader> _input;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> _file;  // It has this or a stream.
  std::shared_ptr<arrow::RecordBatchReader> _stream;
  int _next_batch = 0;
  std::shared_ptr<arrow::RecordBatch> _batch;
  std::vector<int> _fields;  // Each column's number in the file.
  std::int64_t _bytes_read = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> open_ipc(const InputFile& file) {
  return std::make_unique<IpcReader>(file);
}

}  // namespace zoo
