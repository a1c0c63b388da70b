#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/inputs.h"

namespace zoo {

/// Encoded examples of any size, in a file that later commands reuse. Memory holds 8 bytes for each, and any
/// thread may read them. A file that nothing has used for two weeks is removed.
class RecordCache {
 public:
  /// What a dataset must know of a record without reading it.
  struct Summary {
    float cost = 1;
    std::uint32_t tag = 0;  ///< Its meaning is the family's.
  };

  using Add = std::function<void(std::string_view record, Summary summary)>;

  /// `key` is everything that the records depend on, with the name and version of their format. `fill` runs
  /// only if that key is new; otherwise its warnings are given and its accounts counted again.
  RecordCache(const std::filesystem::path& cache_dir, const std::vector<std::string>& key,
              const std::function<void(const Add& add)>& fill);
  RecordCache(RecordCache&&) noexcept;
  RecordCache& operator=(RecordCache&&) noexcept;
  ~RecordCache();

  std::size_t size() const;
  Summary summary(std::size_t record) const;
  std::string read(std::size_t record) const { return std::move(read(record, 1)[0]); }
  /// Neighbours, for the price of one.
  std::vector<std::string> read(std::size_t first, std::size_t count) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

/// For a key: it changes when the file does. It is a checksum, but of a huge file only its size and time.
std::string fingerprint(const std::filesystem::path& file);

/// Adds to a key each input's name, its file's name, and its fingerprint if there is such a file.
void add_to_key(std::vector<std::string>& key, const Corpus& corpus);

/// Appends plain values to a record.
template <typename T>
void put_values(std::string& record, const T* values, std::size_t count) {
  record.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

/// Takes them off its front again.
template <typename T>
void take_values(std::string_view& record, T* values, std::size_t count) {
  record.remove_prefix(record.copy(reinterpret_cast<char*>(values), count * sizeof(T)));
}

}  // namespace zoo
