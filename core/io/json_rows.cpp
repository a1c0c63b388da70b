#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

#include "core/base/format.h"
#include "core/io/grid.h"
#include "core/io/json_objects.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/record_cache.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t max_key_bytes = 1024;
// Rows that hardly share a key would make a small file a huge table.
constexpr std::size_t cells_always_allowed = std::size_t{16} << 20U;
constexpr std::size_t max_cells_per_byte = 16;

/// Gives an object's values by their paths, such as address.city. A list is no cell.
class Flattener : public nlohmann::json::json_sax_t {
 public:
  using Take = std::function<void(const std::string& path, std::optional<GridCell> cell)>;

  Flattener(std::string file, Take take) : _file(std::move(file)), _take(std::move(take)) {}

  void flatten(const Record& object) {
    _line = object.line;
    nlohmann::json::sax_parse(object.text, this);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({value ? "true" : "false"}); }
  bool number_integer(number_integer_t value) override { return add({std::to_string(value), true}); }
  bool number_unsigned(number_unsigned_t value) override { return add({std::to_string(value), true}); }
  bool number_float(number_float_t /*rounded*/, const string_t& text) override { return add({text, true}); }
  bool string(string_t& text) override { return add({text}); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    if (_lists == 0) _prefixes.push_back(_prefixes.empty() ? "" : _path + '.');
    return true;
  }

  bool end_object() override {
    if (_lists == 0) _prefixes.pop_back();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (_lists++ == 0) _take(_path, std::nullopt);
    return true;
  }

  bool end_array() override {
    --_lists;
    return true;
  }

  bool key(string_t& name) override {
    if (_lists > 0) return true;
    _path.assign(_prefixes.back()).append(trim(name));
    if (_path.size() <= max_key_bytes) return true;
    throw InputError(cat(_file, ':', _line, ": the key ", quote(_path), " is longer than ",
                         format_bytes(max_key_bytes), ", the limit."));
  }

  bool parse_error(std::size_t /*byte*/, const std::string& token,
                   const nlohmann::json::exception& error) override {
    // The library's line and column are within the object, and its excerpt may be of any length.
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    reason.remove_prefix(reason.find(error.id == 101 ? ": " : "] ") + 2);
    throw InputError(cat(_file, ':', _line, ": this is not JSON, at ", quote(token), ": ",
                         printable(shorten(reason, 200)), '.'));
  }

 private:
  bool add(GridCell cell) {
    if (_lists == 0) _take(_path, std::move(cell));
    return true;
  }

  std::string _file;
  Take _take;
  std::int64_t _line = 0;
  std::vector<std::string> _prefixes;  // Of the open objects.
  std::string _path;
  std::size_t _lists = 0;  // Open ones.
};

/// As pandas writes by default: {"age": {"0": 31, "1": 45}}.
bool is_keyed_by_row(const std::string& path) {
  const std::size_t last = path.find_last_not_of("0123456789");
  return last != std::string::npos && last + 1 < path.size() && path[last] == '.';
}

/// All the keys, in the order that they first appear, but for those of lists.
std::vector<std::string> find_json_columns(const InputFile& file) {
  struct Use {
    std::int64_t last_line = 0;
    bool has_list = false;
  };
  std::vector<std::string> columns;
  std::unordered_map<std::string, Use> uses;
  Record object;
  Flattener flattener(file.name, [&](const std::string& path, const std::optional<GridCell>& cell) {
    const auto [use, is_new] = uses.try_emplace(path);
    if (is_new) columns.push_back(path);
    if (is_new && columns.size() % 1024 == 0) require_memory(0);
    if (columns.size() > TableFormat::max_columns) {
      throw InputError(cat(file.name, " has over ", with_commas(TableFormat::max_columns),
                           " keys, the limit of columns. ", JsonObjects::advice));
    }
    if (std::exchange(use->second.last_line, object.line) == object.line) {
      throw InputError(cat(file.name, ':', object.line, ": the object has ", quote(path), " twice."));
    }
    use->second.has_list = use->second.has_list || !cell;
  });

  std::size_t rows = 0;
  std::size_t bytes = 0;
  for (JsonObjects objects(file); objects.next(object); ++rows) {
    bytes += object.text.size();
    flattener.flatten(object);
  }
  if (columns.empty()) throw InputError(cat(file.name, " is empty: a table needs columns and rows."));
  if (rows * columns.size() > cells_always_allowed + (max_cells_per_byte * bytes)) {
    throw InputError(cat(file.name, " has ", count_of(std::ssize(columns), "key"),
                         ", of which each row has hardly any. Give all rows the same columns."));
  }
  const auto has_list = [&](const std::string& path) { return uses.at(path).has_list; };
  const auto is_no_cell = [&](const std::string& path) {
    return has_list(path) || (rows == 1 && is_keyed_by_row(path));
  };
  if (std::ranges::all_of(columns, is_no_cell)) {
    throw InputError(
        cat(file.name, " holds lists or whole columns in place of cells. ", JsonObjects::advice));
  }
  for (const std::string& path : columns) {
    if (has_list(path)) warn(file.name, ": passed over the column ", quote(path), ", which holds lists.");
  }
  std::erase_if(columns, has_list);
  return columns;
}

std::vector<std::string> cached_json_columns(const InputFile& file, const std::filesystem::path& cache_dir) {
  const RecordCache cache(cache_dir, {"JSON columns 1", file.name, fingerprint(file.path), text_encoding()},
                          [&](const RecordCache::Add& add) {
                            for (const std::string& column : find_json_columns(file)) add(column, {});
                          });
  return cache.read(0, cache.size());
}

class JsonGrid : public Grid {
 public:
  JsonGrid(const InputFile& file, const std::vector<std::string>& columns)
      : _objects(file), _flattener(file.name, [this](const std::string& path, std::optional<GridCell> cell) {
          const auto column = _columns.find(path);
          if (cell && column != _columns.end()) _cells[column->second] = *std::move(cell);
        }) {
    for (const std::string& name : columns) _columns.emplace(name, _columns.size());
  }

  bool next(GridRow& row) override {
    if (!_objects.next(_object)) return false;
    _cells.assign(_columns.size(), {});
    _flattener.flatten(_object);
    row.cells.swap(_cells);
    row.line = _object.line;
    return true;
  }

 private:
  JsonObjects _objects;
  Flattener _flattener;
  std::unordered_map<std::string, std::size_t> _columns;
  Record _object;
  std::vector<GridCell> _cells;
};

}  // namespace

std::unique_ptr<CellReader> open_json_rows(const InputFile& file, const std::filesystem::path& cache_dir,
                                           const TableHints& hints) {
  const std::vector<std::string> columns =
      cache_dir.empty() ? find_json_columns(file) : cached_json_columns(file, cache_dir);
  return read_grid(std::make_unique<JsonGrid>(file, columns), file.name, columns, hints);
}

}  // namespace zoo
