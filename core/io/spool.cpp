#include "zoo/spool.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/budget.h"
#include "core/base/session.h"
#include "core/io/files.h"

namespace zoo {
namespace {

constexpr std::size_t spool_block_bytes = std::size_t{1} << 20U;
constexpr std::size_t most_kept_bytes = std::size_t{64} << 20U;
constexpr std::size_t share_of_budget = 16;

}  // namespace

struct Spool::Impl {
  std::uint64_t bytes = 0;
  std::vector<std::vector<std::byte>> blocks;  // Blocks, so that growing never holds two copies.
  std::optional<File> file;

  void keep(std::span<const std::byte> rest) {
    while (!rest.empty()) {
      if (blocks.empty() || blocks.back().size() == spool_block_bytes) {
        blocks.emplace_back().reserve(spool_block_bytes);
      }
      const auto part = rest.first(std::min(rest.size(), spool_block_bytes - blocks.back().size()));
      blocks.back().insert(blocks.back().end(), part.begin(), part.end());
      rest = rest.subspan(part.size());
    }
  }

  const File& disk() {
    if (file) return *file;
    const fs::path& named = Session::current().cache_dir;
    const fs::path folder = named.empty() ? default_cache_dir() : named;
    require_space(folder, 2 * bytes);
    file = File::temporary(folder);
    for (const auto& block : std::exchange(blocks, {})) file->write(as_chars(block));
    return *file;
  }
};

std::size_t Spool::memory_limit() {
  return std::min(memory_budget() / share_of_budget, most_kept_bytes);
}

Spool::Spool() : _impl(std::make_unique<Impl>()) {}
Spool::Spool(Spool&&) noexcept = default;
Spool& Spool::operator=(Spool&&) noexcept = default;
Spool::~Spool() = default;

std::uint64_t Spool::bytes() const {
  return _impl->bytes;
}

void Spool::append_bytes(std::span<const std::byte> bytes) {
  if (_impl->bytes + bytes.size() <= memory_limit() && !_impl->file) {
    _impl->keep(bytes);
  } else {
    _impl->disk().write(as_chars(bytes));
  }
  _impl->bytes += bytes.size();
}

void Spool::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (_impl->file) {
    _impl->file->read_at(offset, bytes);
    return;
  }
  while (!bytes.empty()) {
    const std::size_t within = offset % spool_block_bytes;
    const std::size_t count = std::min(bytes.size(), spool_block_bytes - within);
    std::copy_n(_impl->blocks[offset / spool_block_bytes].data() + within, count, bytes.data());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace zoo
