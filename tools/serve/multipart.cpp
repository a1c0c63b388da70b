#include "tools/serve/multipart.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <utility>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::serve {
namespace {

using boost::algorithm::iequals;

constexpr std::size_t max_part_header_bytes = 8U << 10U;
constexpr std::size_t max_boundary_bytes = 256;  // RFC 2046 says 70, which some clients pass.
constexpr std::string_view line_end = "\r\n";

InputError broken_form(std::string_view why) {
  return InputError(cat("the multipart form is broken: ", why, '.'));
}

/// Removes the text up to `end` and that too, or else all of it, and returns the text.
std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + end.size(), text.size()));
  return taken;
}

/// Takes a parameter's value off the start of `text`, with the semicolon behind it.
std::string take_value(std::string_view& text) {
  text = trim(text);
  if (!text.starts_with('"')) return std::string(trim(take_until(text, ";")));
  std::string value;
  for (text.remove_prefix(1); !text.empty() && text[0] != '"'; text.remove_prefix(1)) {
    if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
    value += text[0];
  }
  take_until(text, ";");
  return value;
}

/// The value of `; name=value` in a header, or "".
std::string parameter_of(std::string_view header, std::string_view name) {
  for (take_until(header, ";"); !header.empty();) {
    const std::string_view key = trim(take_until(header, "="));
    if (std::string value = take_value(header); iequals(key, name)) return value;
  }
  return "";
}

/// Takes a part's headers off it, and returns their Content-Disposition.
std::string_view take_disposition(std::string_view& part) {
  std::size_t gap = part.find("\r\n\r\n");
  if (gap == std::string_view::npos && part.ends_with(line_end)) gap = part.size();  // It has no content.
  if (gap > max_part_header_bytes) throw broken_form("a part's headers do not end within 8 KB");
  std::string_view disposition;
  for (std::string_view headers = part.substr(0, gap); !headers.empty();) {
    std::string_view value = take_until(headers, line_end);
    const std::string_view header = take_until(value, ":");
    value = trim(value);
    if (iequals(header, "content-disposition")) disposition = value;
    const bool is_plain = iequals(value, "binary") || iequals(value, "8bit") || iequals(value, "7bit");
    if (iequals(header, "content-transfer-encoding") && !is_plain) {
      throw InputError(
          cat("a part of the form is encoded as ", quote(value), ". Send its bytes as they are."));
    }
  }
  part.remove_prefix(std::min(gap + 4, part.size()));
  return disposition;
}

/// What follows a boundary: two hyphens if it is the last, then blanks and the line's end.
bool ends_boundary(std::string_view rest) {
  const bool is_last = rest.starts_with("--");
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t", is_last ? 2 : 0), rest.size()));
  return rest.starts_with(line_end) || (is_last && (rest.empty() || rest == "\n"));
}

/// Removes the text up to the next boundary and that too, and returns the text. A line that merely starts
/// like a boundary is content.
std::string_view take_part(std::string_view& body, std::string_view delimiter) {
  for (std::size_t at = body.find(delimiter); at != std::string_view::npos;
       at = body.find(delimiter, at + 1)) {
    if (const std::string_view rest = body.substr(at + delimiter.size()); ends_boundary(rest)) {
      return std::exchange(body, rest).substr(0, at);
    }
  }
  throw broken_form("it ends before its last boundary");
}

}  // namespace

Form read_form(std::string_view content_type, std::string_view body) {
  const std::string boundary = parameter_of(content_type, "boundary");
  if (boundary.empty() || boundary.size() > max_boundary_bytes) {
    throw broken_form("Content-Type names no boundary, or one of over 256 bytes");
  }
  const std::string first = "--" + boundary;
  const std::string delimiter = cat(line_end, first);
  if (body.starts_with(first) && ends_boundary(body.substr(first.size()))) {
    body.remove_prefix(first.size());
  } else {
    take_part(body, delimiter);  // A preamble.
  }

  Form form;
  for (int count = 0; !body.starts_with("--"); ++count) {
    if (count == max_form_parts) throw InputError(cat("the form has over ", max_form_parts, " parts."));
    std::string_view part = take_part(body, delimiter);
    const std::string_view disposition = take_disposition(part);
    const std::string name = parameter_of(disposition, "name");
    if (name.empty()) throw broken_form("a part has no name");
    if (const std::string file = parameter_of(disposition, "filename"); !file.empty()) {
      form.file_name = file.substr(file.find_last_of("/\\") + 1);
    }
    const auto [field, is_new] = form.fields.try_emplace(name);
    if (!is_new && !name.ends_with("[]")) {
      throw InputError(cat("the form has ", quote(name), " twice. Send a request for each."));
    }
    field->second.append(is_new ? "" : ",").append(part);
  }
  return form;
}

}  // namespace zoo::serve
