#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

namespace zoo {

/// Rows of equal size, written once and then read in any order from any thread. They stay in memory while
/// they are a small part of `--memory`, and move to a temporary file in `cache_dir` when they outgrow it.
class RowStore {
 public:
  RowStore(std::size_t row_bytes, std::filesystem::path cache_dir);
  RowStore(RowStore&&) noexcept;
  RowStore& operator=(RowStore&&) noexcept;
  ~RowStore();

  /// Appends whole rows.
  void append(std::span<const std::byte> rows);

  std::size_t size() const;

  void read(std::size_t row, std::span<std::byte> destination) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

}  // namespace zoo
