#include "zoo/record_cache.h"

#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>

#include <unistd.h>
#include <fstream>
#include "core/base/console.h"
#include "core/base/json.h"
#include "core/base/ledger.h"
#include "core/base/progress_display.h"
#include "core/io/atomic.h"
#include "core/io/byte_source.h"
#include "core/io/checksum.h"
#include "zoo/memory.h"

// The file holds the records, an IndexEntry for each, the warnings and accounts as JSON, and a CacheFooter.

namespace zoo {
namespace {

constexpr std::uint64_t cache_magic = 0x315344524F43'4552;
constexpr std::uint64_t cache_format = 2;
constexpr std::size_t entries_at_once = 1U << 15U;
constexpr std::uint64_t space_step = std::uint64_t{16} << 20U;
constexpr std::uintmax_t max_hashed_bytes = std::uintmax_t{1} << 30U;
constexpr std::chrono::weeks keep_unused{2};

struct IndexEntry {
  std::uint64_t offset;
  std::uint32_t size;
  std::uint32_t checksum;
  RecordCache::Summary summary;
};

struct CacheFooter {
  std::uint64_t magic = cache_magic;
  std::uint64_t record_bytes = 0;
  std::uint64_t records = 0;
  std::uint64_t note_bytes = 0;

  std::uint64_t note_offset() const { return record_bytes + (records * sizeof(IndexEntry)); }
};

std::uint32_t checksum_of_record(std::string_view record) {
  return static_cast<std::uint32_t>(XXH3_64bits(record.data(), record.size()));
}

fs::path file_for(const fs::path& folder, const std::vector<std::string>& key) {
  // Users who share a cache folder cannot read each other's files, so each has names of their own.
  const std::string owner = cat(cache_format, ' ', geteuid(), ' ', text_encoding());
  std::uint64_t hash = XXH3_64bits(owner.data(), owner.size());
  for (const std::string& part : key) {
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash + part.size());
  }
  return folder / cat(std::hex, hash, ".records");
}

bool is_cache(const fs::directory_entry& entry) {
  if (entry.path().extension() != ".records" || entry.is_symlink() || !entry.is_regular_file()) return false;
  CacheFooter footer{.magic = 0};
  std::ifstream(entry.path(), std::ios::binary)
      .seekg(-static_cast<std::streamoff>(sizeof footer), std::ios::end)
      .read(reinterpret_cast<char*>(&footer), sizeof footer);
  return footer.magic == cache_magic;
}

/// Removes the caches that are no longer used, and closes the others to other users.
void tidy_caches(const fs::path& folder) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (!is_cache(entry)) continue;
    if (entry.last_write_time(ignored) < fs::file_time_type::clock::now() - keep_unused) {
      fs::remove(entry, ignored);
    } else {
      fs::permissions(entry, fs::perms::owner_read | fs::perms::owner_write, ignored);
    }
  }
}

void write_cache(const fs::path& path, const std::function<void(const RecordCache::Add&)>& fill) {
  const fs::path folder = path.parent_path();
  tidy_caches(folder);
  require_space(folder, space_step);
  AtomicFile file(path);
  file.make_private();
  const File index = File::temporary(folder);
  std::string entries;
  CacheFooter footer;
  ProgressDisplay display;
  std::vector<std::string> warnings;
  const WarningRecorder recorder(warnings);
  const Ledger ledger;
  fill([&](std::string_view record, RecordCache::Summary summary) {
    const IndexEntry entry{footer.record_bytes, static_cast<std::uint32_t>(record.size()),
                           checksum_of_record(record), summary};
    put_values(entries, &entry, 1);
    if (++footer.records % entries_at_once == 0) index.write(std::exchange(entries, {}));
    footer.record_bytes += record.size();
    if (footer.record_bytes / space_step != entry.offset / space_step) require_space(folder, 2 * space_step);
    file.stream() << record;
    if (display.add(1)) {
      display.show(with_commas(static_cast<std::int64_t>(footer.records)) + " examples prepared", 0);
    }
  });

  index.write(entries);
  for (std::uint64_t done = 0; done < index.size(); done += entries.size()) {
    entries.resize(std::min(index.size() - done, space_step));
    index.read_at(done, std::as_writable_bytes(std::span(entries)));
    file.stream() << entries;
  }
  std::string tail = to_text({{"warnings", warnings}, {"accounts", ledger.statements("")}});
  footer.note_bytes = tail.size();
  put_values(tail, &footer, 1);
  file.stream() << tail;
  file.commit();
}

}  // namespace

struct RecordCache::Impl {
  fs::path path;
  File file;
  CacheFooter footer;
  std::vector<Summary> summaries;
  Json notes;

  /// Null if the file is missing or is not whole.
  static std::unique_ptr<Impl> open(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return nullptr;
    auto cache = std::make_unique<Impl>(Impl{path, File::open_for_reading(path)});
    const std::uint64_t size = cache->file.size();
    CacheFooter& footer = cache->footer;
    if (size < sizeof footer) return nullptr;
    cache->read(size - sizeof footer, std::span(&footer, 1));
    if (footer.magic != cache_magic || footer.note_offset() + footer.note_bytes + sizeof footer != size) {
      return nullptr;
    }
    std::string text(footer.note_bytes, ' ');
    cache->read(footer.note_offset(), std::span(text));
    cache->notes = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!cache->notes.is_object()) return nullptr;

    require_memory(footer.records * sizeof(Summary));
    cache->summaries.reserve(footer.records);
    while (cache->summaries.size() < footer.records) {
      std::vector<IndexEntry> entries(std::min(footer.records - cache->summaries.size(), entries_at_once));
      cache->read(cache->entry_offset(cache->summaries.size()), std::span(entries));
      for (const IndexEntry& entry : entries) cache->summaries.push_back(entry.summary);
    }
    return cache;
  }

  std::uint64_t entry_offset(std::size_t record) const {
    return footer.record_bytes + (record * sizeof(IndexEntry));
  }

  template <typename T>
  void read(std::uint64_t offset, std::span<T> values) const {
    file.read_at(offset, std::as_writable_bytes(values));
  }
};

RecordCache::RecordCache(const fs::path& cache_dir, const std::vector<std::string>& key,
                         const std::function<void(const Add&)>& fill) {
  const fs::path path = file_for(cache_dir / "records", key);
  _impl = Impl::open(path);
  if (_impl) {
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    log_to_file(Severity::Info, "Reusing the examples in " + path.native());
    for (const Json& warning : _impl->notes.at("warnings")) warn(warning.get<std::string>());
    count_again(_impl->notes.at("accounts"));
    return;
  }
  write_cache(path, fill);
  _impl = Impl::open(path);
  if (!_impl) throw std::runtime_error(cat(path.native(), " vanished as it was written."));
}

RecordCache::RecordCache(RecordCache&&) noexcept = default;
RecordCache& RecordCache::operator=(RecordCache&&) noexcept = default;
RecordCache::~RecordCache() = default;

std::size_t RecordCache::size() const {
  return _impl->summaries.size();
}

RecordCache::Summary RecordCache::summary(std::size_t record) const {
  return _impl->summaries[record];
}

std::vector<std::string> RecordCache::read(std::size_t first, std::size_t count) const {
  std::vector<IndexEntry> entries(count);
  _impl->read(_impl->entry_offset(first), std::span(entries));
  std::uint64_t size = 0;
  for (const IndexEntry& entry : entries) size += entry.size;
  std::vector<std::string> records;
  if (count > 0 && entries[0].offset + size <= _impl->footer.record_bytes) {
    std::string bytes(size, '\0');
    _impl->read(entries[0].offset, std::span(bytes));
    for (std::string_view rest = bytes; const IndexEntry& entry : entries) {
      const std::string_view record = rest.substr(0, entry.size);
      if (checksum_of_record(record) == entry.checksum) records.emplace_back(record);
      rest.remove_prefix(entry.size);
    }
  }
  if (records.size() == count) return records;
  std::error_code ignored;
  fs::remove(_impl->path, ignored);
  throw std::runtime_error(
      cat("the cache ", _impl->path.native(), " was damaged and has been removed. Run the command again."));
}

void add_to_key(std::vector<std::string>& key, const Corpus& corpus) {
  for (const auto& [name, file] : corpus) {
    key.insert(key.end(), {name, file.name, fs::exists(file.path) ? fingerprint(file.path) : ""});
  }
}

std::string fingerprint(const fs::path& file) {
  const std::uint64_t size = File::open_for_reading(file).size();
  if (size <= max_hashed_bytes) return checksum_of(file).xxh3;
  return cat(fs::absolute(file).native(), ' ', size, ' ',
             fs::last_write_time(file).time_since_epoch().count());
}

}  // namespace zoo
