#include "core/io/workbook/strings.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "core/base/format.h"
#include "zoo/line_reader.h"
#include "zoo/unicode.h"

namespace zoo {
namespace {

constexpr std::size_t escape_bytes = 7;

std::string unescaped(std::string text) {
  std::string plain;
  std::size_t done = 0;
  for (std::size_t at = text.find("_x"); at != std::string::npos && at + escape_bytes <= text.size();
       at = text.find("_x", std::max(at + 1, done))) {
    const char* const last = &text[at + escape_bytes - 1];
    std::uint32_t code = 0;
    const bool is_escape = *last == '_' && std::from_chars(&text[at + 2], last, code, 16).ptr == last;
    if (!is_escape || (code >= 0xD800 && code <= 0xDFFF)) continue;
    plain.append(text, done, at - done).append(to_utf8(std::u32string(1, code)));
    done = at + escape_bytes;
  }
  return done == 0 ? std::move(text) : plain + text.substr(done);
}

}  // namespace

void CellText::open(std::string_view element) {
  if (element == "rPh") _is_in_guide = true;
  _is_in_text = (element == "t" || element == "v") && !_is_in_guide;
}

void CellText::add(std::string_view piece) {
  if (!_is_in_text) return;
  _text += piece;
  if (_text.size() > LineReader::max_line_bytes) {
    throw InputError(cat("a cell is over ", format_bytes(LineReader::max_line_bytes), ", the limit."));
  }
}

void CellText::close(std::string_view element) {
  if (element == "rPh") _is_in_guide = false;
  _is_in_text = false;
}

std::string CellText::take() {
  return unescaped(std::exchange(_text, {}));
}

SharedStrings::SharedStrings(const Workbook& workbook) : _workbook(workbook) {}

std::string SharedStrings::at(std::size_t index) {
  while (index + 1 >= _offsets.size()) {
    if (!advance()) {
      throw InputError(_workbook.file.name + " is damaged: a cell refers to a text that it lacks.");
    }
  }
  std::string text(_offsets[index + 1] - _offsets[index], ' ');
  _spool.read(_offsets[index], std::span(text));
  return text;
}

void SharedStrings::verify() {
  while (_part && _part->advance()) _unspooled.clear();
}

bool SharedStrings::advance() {
  if (_workbook.strings_part.empty()) return false;
  if (!_part) {
    const auto close = [this](std::string_view element) {
      _text.close(element);
      if (element != "si") return;
      _unspooled += _text.take();
      _offsets.push_back(_spool.bytes() + _unspooled.size());
    };
    _part = std::make_unique<WorkbookPart>(
        _workbook.file, _workbook.strings_part,
        XmlHandlers{[this](const XmlElement& element) { _text.open(element.name); },
                    [this](std::string_view piece) { _text.add(piece); }, close});
  }
  const bool has_advanced = _part->advance();
  _spool.append(std::span(_unspooled));
  _unspooled.clear();
  return has_advanced;
}

}  // namespace zoo
