#include "zoo/byte_reader.h"

#include "core/base/format.h"
#include "core/io/byte_source.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo {

struct ByteReader::Impl {
  std::string name;
  TextSource source;
  std::string buffer = std::string(std::size_t{256} << 10U, '\0');
};

ByteReader::ByteReader(const InputFile& file, Content content)
    : _impl(std::make_unique<Impl>(Impl{
          file.name, content == Content::Text ? open_users_text(file) : TextSource{open_bytes(file)}})) {}

ByteReader::~ByteReader() = default;

std::string_view ByteReader::next() {
  return std::string_view(_impl->buffer).substr(0, _impl->source.bytes->read(_impl->buffer));
}

std::string ByteReader::rest(std::size_t max_bytes) {
  std::string bytes;
  for (std::string_view piece = next(); !piece.empty(); piece = next()) {
    const std::size_t size = bytes.size() + piece.size();
    if (size > max_bytes) {
      throw InputError(cat(_impl->name, " is over ", format_bytes(static_cast<double>(max_bytes)),
                           ", the limit. Divide it into several files."));
    }
    if (size > bytes.capacity()) require_memory(2 * size);
    bytes += piece;
  }
  return bytes;
}

bool ByteReader::is_marked() const {
  return _impl->source.is_marked;
}

}  // namespace zoo
