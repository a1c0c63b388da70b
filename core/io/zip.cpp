#include "core/io/zip.h"

#include <minizip/unzip.h>

#include <array>

#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t max_zip_entries = 10'000;

void require_sound(bool is_sound) {
  if (!is_sound) throw InputError("the zip file is damaged or cut short.");
}

}  // namespace

ZipFile::ZipFile(const std::filesystem::path& path) : _zip(unzOpen64(path.c_str()), unzClose) {
  require_sound(_zip != nullptr);
  for (int status = unzGoToFirstFile(_zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(_zip.get())) {
    std::array<char, 256> name{};
    require_sound(status == UNZ_OK &&
                  unzGetCurrentFileInfo64(_zip.get(), nullptr, name.data(), name.size() - 1, nullptr, 0,
                                          nullptr, 0) == UNZ_OK);
    if (_names.size() == max_zip_entries) throw InputError("the zip file has over 10,000 entries.");
    _names.emplace_back(name.data());
  }
}

void ZipFile::read(const std::string& name, std::uint64_t max_bytes,
                   const std::function<void(std::string_view)>& take) {
  open(name, max_bytes);
  for (std::string_view piece = next_piece(); !piece.empty(); piece = next_piece()) take(piece);
}

void ZipFile::open(const std::string& name, std::uint64_t max_bytes) {
  require_sound(unzLocateFile(_zip.get(), name.c_str(), /*iCaseSensitivity=*/1) == UNZ_OK &&
                unzOpenCurrentFile(_zip.get()) == UNZ_OK);
  _entry = name;
  _bytes = 0;
  _max_bytes = max_bytes;
  _buffer.resize(std::size_t{64} << 10U);
}

std::string_view ZipFile::next_piece() {
  const int count = unzReadCurrentFile(_zip.get(), _buffer.data(), _buffer.size());
  // Closing checks the CRC.
  require_sound(count > 0 || (count == 0 && unzCloseCurrentFile(_zip.get()) == UNZ_OK));
  if (_bytes += count; _bytes > _max_bytes) {
    throw InputError(cat(quote(_entry), " is over ", format_bytes(static_cast<double>(_max_bytes)), '.'));
  }
  return std::string_view(_buffer).substr(0, count);
}

}  // namespace zoo
