#include "core/io/checksum.h"

#include <xxhash.h>

#include <iomanip>

#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {

Checksummer::Checksummer() : _state(XXH3_createState(), XXH3_freeState) {
  XXH3_64bits_reset(_state.get());
}

void Checksummer::add(std::string_view bytes) {
  XXH3_64bits_update(_state.get(), bytes.data(), bytes.size());
  _bytes += bytes.size();
}

Checksum Checksummer::result() const {
  return {_bytes, cat(std::hex, std::setw(16), std::setfill('0'), XXH3_64bits_digest(_state.get()))};
}

Checksum checksum_of(const FilePart& part) {
  Checksummer checksum;
  part.stream([&](std::string_view bytes) { checksum.add(bytes); });
  return checksum.result();
}

Checksum checksum_of(const fs::path& path) {
  return checksum_of(FilePart::whole(path));
}

void require_checksum(const FilePart& file, const Checksum& found, const Checksum& saved) {
  if (found.xxh3 == saved.xxh3) return;
  throw InputError(file.name + " is damaged: its checksum is not the one it was saved with.");
}

}  // namespace zoo
