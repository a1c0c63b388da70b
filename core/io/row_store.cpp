#include "zoo/row_store.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/format.h"
#include "core/io/files.h"
#include "core/memory/budget.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20U;
constexpr std::size_t share_of_budget = 16;

}  // namespace

struct RowStore::Impl {
  std::size_t row_bytes;
  fs::path cache_dir;
  std::size_t bytes = 0;
  std::size_t block_rows = std::max<std::size_t>(block_bytes / row_bytes, 1);
  std::vector<std::vector<std::byte>> blocks;  // Blocks, so that growing never holds two copies.
  std::optional<File> file;

  void keep(std::span<const std::byte> rows) {
    const std::size_t capacity = block_rows * row_bytes;
    while (!rows.empty()) {
      if (blocks.empty() || blocks.back().size() == capacity) blocks.emplace_back().reserve(capacity);
      const auto part = rows.first(std::min(rows.size(), capacity - blocks.back().size()));
      blocks.back().insert(blocks.back().end(), part.begin(), part.end());
      rows = rows.subspan(part.size());
    }
  }

  const File& disk() {
    if (file) return *file;
    inform("The data outgrows ", format_bytes(static_cast<double>(bytes)),
           " of memory, so it is read from a temporary file in ", cache_dir.native());
    require_space(cache_dir, 2 * bytes);
    file = File::temporary(cache_dir);
    for (const auto& block : std::exchange(blocks, {})) file->write(as_chars(block));
    return *file;
  }
};

RowStore::RowStore(std::size_t row_bytes, fs::path cache_dir)
    : _impl(std::make_unique<Impl>(Impl{.row_bytes = row_bytes, .cache_dir = std::move(cache_dir)})) {}

RowStore::RowStore(RowStore&&) noexcept = default;
RowStore& RowStore::operator=(RowStore&&) noexcept = default;
RowStore::~RowStore() = default;

void RowStore::append(std::span<const std::byte> rows) {
  if (_impl->bytes + rows.size() <= memory_budget() / share_of_budget && !_impl->file) {
    _impl->keep(rows);
  } else {
    _impl->disk().write(as_chars(rows));
  }
  _impl->bytes += rows.size();
}

std::size_t RowStore::size() const {
  return _impl->bytes / _impl->row_bytes;
}

void RowStore::read(std::size_t row, std::span<std::byte> destination) const {
  const Impl& store = *_impl;
  if (store.file) {
    store.file->read_at(row * store.row_bytes, destination.first(store.row_bytes));
  } else {
    const std::byte* source = &store.blocks[row / store.block_rows][row % store.block_rows * store.row_bytes];
    std::copy_n(source, store.row_bytes, destination.data());
  }
}

}  // namespace zoo
