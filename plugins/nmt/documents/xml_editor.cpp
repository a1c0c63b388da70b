#include "plugins/nmt/documents/xml_editor.h"

#include <algorithm>

#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// A parser would take a line break or a tab there for a blank.
std::string escape_attribute(std::string_view value) {
  std::string escaped;
  for (const char c : escape_xml(value)) {
    if (c == '"' || c == '\n' || c == '\t') {
      escaped += cat("&#", static_cast<int>(c), ';');
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

void XmlEditor::replace(std::size_t begin, std::size_t end, std::string markup) {
  _changes.emplace(std::pair(begin, end), std::move(markup));
}

void XmlEditor::append(const XmlNode& element, const std::string& markup) {
  if (element.content_end == element.end) {
    replace(element.begin, element.end, start_tag(element) + markup + end_tag(element));
  } else {
    insert(element.content_end, markup);
  }
}

std::string XmlEditor::take(std::size_t begin, std::size_t end) {
  std::string markup;
  for (auto change = _changes.lower_bound({begin, begin});
       change != _changes.end() && change->first.second <= end; change = _changes.erase(change)) {
    markup += _file.slice(begin, change->first.first);
    markup += change->second;
    begin = change->first.second;
  }
  markup += _file.slice(begin, end);
  return markup;
}

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '&') {
      escaped += "&amp;";
    } else if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '\r') {
      escaped += "&#13;";
    } else if (static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\t') {
      escaped += c;
      if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF")) escaped.resize(escaped.size() - 3);
    }
  }
  return escaped;
}

std::string start_tag(const XmlNode& element, const XmlAttributes& changes) {
  XmlAttributes attributes = element.attributes;
  for (const auto& [name, value] : changes) {
    const auto old = std::ranges::find(attributes, name, &XmlAttributes::value_type::first);
    if (old == attributes.end()) {
      if (!value.empty()) attributes.emplace_back(name, value);
    } else if (value.empty()) {
      attributes.erase(old);
    } else {
      old->second = value;
    }
  }
  std::string tag = '<' + element.name;
  for (const auto& [name, value] : attributes) tag += cat(' ', name, "=\"", escape_attribute(value), '"');
  return tag + '>';
}

std::string end_tag(const XmlNode& element) {
  return "</" + element.name + '>';
}

std::string xml_element(const std::string& name, const XmlAttributes& attributes, const std::string& markup) {
  const XmlNode element{.name = name};
  return start_tag(element, attributes) + markup + end_tag(element);
}

}  // namespace zoo::nmt
