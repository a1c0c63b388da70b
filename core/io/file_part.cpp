#include "core/io/file_part.h"

#include <algorithm>

#include "zoo/error.h"

namespace zoo {

FilePart FilePart::whole(const fs::path& path) {
  auto file = std::make_shared<const File>(File::open_for_reading(path));
  const std::uint64_t bytes = file->size();
  return {.file = std::move(file), .bytes = bytes, .name = path};
}

FilePart FilePart::in_memory(std::string_view bytes, const std::string& name) {
  auto file = std::make_shared<const File>(File::in_memory(name));
  file->write(bytes);
  return {.file = std::move(file), .bytes = bytes.size(), .name = name};
}

void FilePart::read_at(std::uint64_t place, std::span<std::byte> buffer) const {
  if (place > bytes || buffer.size() > bytes - place) {
    throw InputError(name + " ends too early: it is cut short or damaged.");
  }
  file->read_at(offset + place, buffer);
}

std::string FilePart::read() const {
  std::string text(bytes, '\0');
  read_at(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void FilePart::stream(const ByteSink& sink) const {
  constexpr std::uint64_t piece_bytes = std::uint64_t{256} << 10U;  // It stays in the processor's cache.
  std::string piece;
  for (std::uint64_t place = 0; place < bytes; place += piece.size()) {
    piece.resize(std::min(piece_bytes, bytes - place));
    read_at(place, std::as_writable_bytes(std::span(piece)));
    sink(piece);
  }
}

}  // namespace zoo
