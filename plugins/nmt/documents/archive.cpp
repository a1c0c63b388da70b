#include "plugins/nmt/documents/archive.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <utility>

#include "zoo/error.h"
#include "zoo/memory.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t max_archive_entries = 10'000;
constexpr std::size_t max_unpacked_bytes = std::size_t{256} << 20U;

/// What minizip takes for a file.
struct MemoryFile {
  std::string bytes;
  std::size_t place = 0;

  static MemoryFile& of(void* opaque) { return *static_cast<MemoryFile*>(opaque); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def all{};
    all.opaque = this;
    all.zopen64_file = [](void* self, const void*, int) { return self; };
    all.zclose_file = all.zerror_file = [](void*, void*) { return 0; };
    all.ztell64_file = [](void* self, void*) -> ZPOS64_T { return of(self).place; };
    all.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += of(self).place;
      if (origin == ZLIB_FILEFUNC_SEEK_END) offset += of(self).bytes.size();
      if (offset > of(self).bytes.size()) return -1;
      of(self).place = offset;
      return 0;
    };
    all.zread_file = [](void* self, void*, void* buffer, uLong size) -> uLong {
      size = of(self).bytes.copy(static_cast<char*>(buffer), size, of(self).place);
      of(self).place += size;
      return size;
    };
    all.zwrite_file = [](void* self, void*, const void* buffer, uLong size) -> uLong {
      of(self).bytes.replace(of(self).place, size, static_cast<const char*>(buffer), size);
      of(self).place += size;
      return size;
    };
    return all;
  }
};

}  // namespace

Archive unpack_zip(std::string bytes, const std::string& name) {
  const auto require_sound = [&](bool is_sound) {
    if (!is_sound) throw InputError(name + " is no zip file, or is damaged or cut short.");
  };
  MemoryFile file{std::move(bytes)};
  zlib_filefunc64_def functions = file.functions();
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen2_64("", &functions), unzClose);
  require_sound(zip != nullptr);

  Archive archive;
  std::size_t room = max_unpacked_bytes;
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    std::array<char, 1024> path{};
    require_sound(status == UNZ_OK &&
                  unzGetCurrentFileInfo64(zip.get(), &info, path.data(), path.size(), nullptr, 0, nullptr,
                                          0) == UNZ_OK &&
                  info.size_filename < path.size());
    if (archive.size() == max_archive_entries || info.uncompressed_size > room) {
      throw InputError(name + " unpacks to over 256 MB or 10,000 files, the limit. Divide it.");
    }
    room -= info.uncompressed_size;
    require_memory(info.uncompressed_size);
    std::string content(info.uncompressed_size, '\0');
    // Closing checks the CRC, so an entry that is longer than it says is refused too.
    require_sound(unzOpenCurrentFile(zip.get()) == UNZ_OK &&
                  unzReadCurrentFile(zip.get(), content.data(), content.size()) == std::ssize(content) &&
                  unzCloseCurrentFile(zip.get()) == UNZ_OK);
    archive.push_back({path.data(), std::move(content), static_cast<std::uint32_t>(info.dosDate),
                       info.compression_method != 0});
  }
  return archive;
}

std::string pack_zip(const Archive& archive) {
  MemoryFile file;
  zlib_filefunc64_def functions = file.functions();
  zipFile zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
  bool is_written = true;
  for (const auto& [name, bytes, date, is_compressed] : archive) {
    zip_fileinfo info{};
    info.dosDate = date;
    is_written = is_written &&
                 zipOpenNewFileInZip(zip, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                     is_compressed ? Z_DEFLATED : 0, Z_DEFAULT_COMPRESSION) == ZIP_OK &&
                 zipWriteInFileInZip(zip, bytes.data(), bytes.size()) == ZIP_OK &&
                 zipCloseFileInZip(zip) == ZIP_OK;
  }
  if (zipClose(zip, nullptr) != ZIP_OK || !is_written) throw std::runtime_error("cannot make a zip file");
  return std::move(file.bytes);
}

ArchiveEntry* find_entry(Archive& archive, std::string_view name) {
  const auto found = std::ranges::find(archive, name, &ArchiveEntry::name);
  return found == archive.end() ? nullptr : &*found;
}

}  // namespace zoo::nmt
