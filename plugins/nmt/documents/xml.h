#pragma once

// The one way to read XML. Nothing is fetched, no entity may be declared, and elements nest at most 200 deep.
// Whatever is wrong is an InputError with the file's name and the line.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "zoo/inputs.h"

namespace zoo::nmt {

/// An element, or the text between two tags.
struct XmlNode {
  std::string name;  ///< With its prefix. Text has none.
  std::string text;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<XmlNode> children;
  std::int64_t line = 0;
  /// Where an element's two tags lie in an XmlFile.
  std::size_t begin = 0, content_begin = 0, content_end = 0, end = 0;

  bool is_text() const { return name.empty(); }
  /// With its colon, or empty.
  std::string_view prefix() const { return std::string_view(name).substr(0, name.find(':') + 1); }
  /// These four take a name without its prefix.
  bool is(std::string_view local) const { return std::string_view(name).substr(prefix().size()) == local; }
  bool is_any_of(std::initializer_list<std::string_view> locals) const;
  const XmlNode* child(std::string_view local) const;
  std::vector<const XmlNode*> children_named(std::string_view local) const;

  /// By its whole name, as "xml:lang". Empty if there is none.
  std::string_view operator[](std::string_view attribute) const;
  /// All the text within it.
  std::string content() const;
};

/// Reads a file of any size, gzipped or not, an element at a time.
class XmlStream {
 public:
  /// `wanted` are names without a prefix. Each such element may have up to 16 MB. A `heading` is an
  /// element around them, which is given before them, without its children.
  XmlStream(const InputFile& file, std::vector<std::string> wanted, std::string heading = "");
  ~XmlStream();

  /// The next wanted element that is within no other.
  std::optional<XmlNode> next();
  /// Without its children. Call `next` first.
  const XmlNode& root() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> _impl;
};

/// A whole file, with its markup as it was written, in UTF-8.
class XmlFile {
 public:
  XmlFile(std::string_view bytes, const std::string& name);

  const XmlNode& root() const { return _root; }
  std::string_view source() const { return _source; }
  std::string_view slice(std::size_t begin, std::size_t end) const {
    return source().substr(begin, end - begin);
  }

 private:
  std::string _source;
  XmlNode _root;
};

}  // namespace zoo::nmt
