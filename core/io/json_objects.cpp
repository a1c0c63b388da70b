#include "core/io/json_objects.h"

#include <algorithm>

#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

// Joining files leaves their byte-order marks.
constexpr std::string_view between_objects = " \t\r\n,\x1A\xEF\xBB\xBF";

void replace_ending(std::string& text, std::string_view ending, std::string_view replacement) {
  if (text.ends_with(ending)) text.replace(text.size() - ending.size(), ending.size(), replacement);
}

}  // namespace

bool starts_as_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || (text[first] != '{' && text[first] != '[')) return false;
  const std::size_t second = text.find_first_not_of(" \t\r", first + 1);
  const std::string_view followers = text[first] == '{' ? "\n\"'}" : "\n\"{[]";
  return second == std::string_view::npos || followers.find(text[second]) != std::string_view::npos;
}

JsonObjects::JsonObjects(const InputFile& file)
    : _name(file.name), _source(open_users_text(file)), _buffer(std::size_t{64} << 10U, '\0') {}

bool JsonObjects::next(Record& object) {
  if (!find_object()) return false;
  object.line = _last_line = std::max(_line, _last_line + 1);
  read_object(object);
  return true;
}

bool JsonObjects::has_more() {
  if (_unread.empty()) _unread = {_buffer.data(), _source.bytes->read(_buffer)};
  return !_unread.empty();
}

bool JsonObjects::find_object() {
  for (; has_more(); _unread.remove_prefix(1)) {
    const char c = _unread[0];
    if (c == '{') return true;
    if (c == (_is_in_list ? ']' : '[')) {
      _is_in_list = !_is_in_list;
    } else if (between_objects.find(c) == std::string_view::npos) {
      throw InputError(cat(_name, ':', _line, ": expected a JSON object; found ",
                           quote(_unread.substr(0, _unread.find('\n'))), ". ", advice));
    }
    _line += c == '\n' ? 1 : 0;
  }
  if (_is_in_list) throw InputError(cat(_name, ": the JSON list is not closed. The file is cut short."));
  return false;
}

void JsonObjects::read_object(Record& object) {
  std::string& text = object.text;
  text.clear();
  std::size_t depth = 0;
  bool is_in_string = false;
  bool is_escaped = false;
  while (has_more()) {
    const char c = _unread[0];
    _unread.remove_prefix(1);
    text += c;
    _line += c == '\n' ? 1 : 0;
    if (text.size() > LineReader::max_line_bytes) {
      throw InputError(cat(_name, ':', object.line, ": the object that starts here does not end within ",
                           format_bytes(LineReader::max_line_bytes), ", the limit of a row. ", advice));
    }
    if (is_in_string) {
      if (c == '\n') break;
      is_in_string = is_escaped || c != '"';
      is_escaped = !is_escaped && c == '\\';
    } else if (c == '"') {
      is_in_string = true;
    } else if (c == '{') {
      ++depth;
    } else if (c == '}' && --depth == 0) {
      return;
    } else if (c == 'N') {
      replace_ending(text, "NaN", "null");
    } else if (c == 'y') {
      replace_ending(text, "-Infinity", R"("-inf")");
      replace_ending(text, "Infinity", R"("inf")");
    }
  }
  throw InputError(cat(_name, ':', object.line, ": the JSON object that starts here is cut short."));
}

}  // namespace zoo
