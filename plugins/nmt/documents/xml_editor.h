#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plugins/nmt/documents/xml.h"

namespace zoo::nmt {

/// Changes a file in places, and leaves every other byte as it was.
class XmlEditor {
 public:
  /// It refers to the file.
  explicit XmlEditor(const XmlFile& file) : _file(file) {}

  /// The stretches of two changes must not overlap. Those at one place keep their order.
  void replace(std::size_t begin, std::size_t end, std::string markup);
  void insert(std::size_t place, std::string markup) { replace(place, place, std::move(markup)); }
  /// At the end of the element's content. Call it once for an element.
  void append(const XmlNode& element, const std::string& markup);

  /// A stretch with the changes within it, which are then forgotten, so that it can be moved.
  std::string take(std::size_t begin, std::size_t end);
  std::string result() { return take(0, _file.source().size()); }

 private:
  const XmlFile& _file;
  std::multimap<std::pair<std::size_t, std::size_t>, std::string> _changes;
};

/// Characters that XML cannot hold are left out.
std::string escape_xml(std::string_view text);

using XmlAttributes = std::vector<std::pair<std::string, std::string>>;

/// With these attributes set, and never closed in itself. An empty value removes one.
std::string start_tag(const XmlNode& element, const XmlAttributes& changes = {});
std::string end_tag(const XmlNode& element);

/// A new element around `markup`.
std::string xml_element(const std::string& name, const XmlAttributes& attributes, const std::string& markup);

}  // namespace zoo::nmt
