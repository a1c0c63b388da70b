#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>

struct XML_ParserStruct;

namespace zoo {

// All names here are without their namespace's prefix.

struct XmlElement {
  std::string_view name;
  const char** attributes = nullptr;  ///< Names and values in turn, and then null.

  /// Empty if it has no such attribute.
  std::string_view operator[](std::string_view attribute) const;
};

/// Only `open` is needed.
struct XmlHandlers {
  std::function<void(const XmlElement&)> open;
  std::function<void(std::string_view piece)> text;
  std::function<void(std::string_view name)> close;
};

/// Parses a document as its pieces come, in bounded memory. It refuses a document type, so no entity is ever
/// defined or fetched. Whatever is wrong with the document is an InputError.
class XmlParser {
 public:
  explicit XmlParser(XmlHandlers handlers);
  XmlParser(const XmlParser&) = delete;
  XmlParser& operator=(const XmlParser&) = delete;

  /// An empty piece ends the document.
  void feed(std::string_view piece);

 private:
  template <typename Step>
  static void guarded(void* self, const Step& step);

  XmlHandlers _handlers;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> _parser;
  std::exception_ptr _failure;
  int _depth = 0;
  std::size_t _bytes_since_event = 0;
};

}  // namespace zoo
