#include "core/io/workbook/part.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <utility>

#include "core/base/session.h"
#include "zoo/memory.h"

namespace zoo {

std::uint64_t max_unpacked_bytes(const InputFile& file) {
  return (std::uint64_t{64} << 20U) + (200 * std::filesystem::file_size(file.path));
}

std::uint32_t index_in(std::string_view text, std::uint32_t otherwise) {
  if (text.empty()) return otherwise;
  std::uint32_t index = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, index);
  if (error != std::errc() || end != last) {
    throw InputError(cat(quote(text), " stands where an index belongs."));
  }
  return index;
}

WorkbookPart::WorkbookPart(const InputFile& file, const std::string& name, XmlHandlers handlers)
    : _file(file), _zip(in_workbook(file, [&] { return ZipFile(file.path); })), _parser(std::move(handlers)) {
  in_workbook(file, [&] {
    if (std::ranges::count(_zip.names(), name) == 0) throw InputError(cat("it lacks ", quote(name), '.'));
    _zip.open(name, max_unpacked_bytes(file));
  });
}

bool WorkbookPart::advance() {
  if (_has_ended) return false;
  Session::current().throw_if_cancelled();
  require_memory(0);
  in_workbook(_file, [&] {
    const std::string_view piece = _zip.next_piece();
    _has_ended = piece.empty();
    _parser.feed(piece);
  });
  return true;
}

void WorkbookPart::read_to_end() {
  while (!_has_ended) advance();
}

}  // namespace zoo
