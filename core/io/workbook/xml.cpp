#include "core/io/workbook/xml.h"

#include <expat.h>

#include <new>
#include <utility>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr int max_xml_depth = 100;
constexpr std::size_t max_tag_bytes = std::size_t{4} << 20U;

std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

}  // namespace

std::string_view XmlElement::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute && !std::string_view(pair[0]).starts_with("xmlns:")) return pair[1];
  }
  return "";
}

/// No exception may pass through the library's C.
template <typename Step>
void XmlParser::guarded(void* self, const Step& step) {
  auto& parser = *static_cast<XmlParser*>(self);
  if (parser._failure) return;
  parser._bytes_since_event = 0;
  try {
    step(parser);
  } catch (...) {
    parser._failure = std::current_exception();
    XML_StopParser(parser._parser.get(), /*resumable=*/XML_FALSE);
  }
}

XmlParser::XmlParser(XmlHandlers handlers)
    : _handlers(std::move(handlers)), _parser(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!_parser) throw std::bad_alloc();
  XML_SetUserData(_parser.get(), this);
  XML_SetStartElementHandler(_parser.get(), [](void* self, const char* name, const char** attributes) {
    guarded(self, [&](XmlParser& parser) {
      if (++parser._depth > max_xml_depth) throw InputError("its XML is nested too deeply.");
      parser._handlers.open({local_name(name), attributes});
    });
  });
  XML_SetEndElementHandler(_parser.get(), [](void* self, const char* name) {
    guarded(self, [&](XmlParser& parser) {
      --parser._depth;
      if (parser._handlers.close) parser._handlers.close(local_name(name));
    });
  });
  XML_SetCharacterDataHandler(_parser.get(), [](void* self, const char* text, int size) {
    guarded(self, [&](const XmlParser& parser) {
      if (parser._handlers.text) parser._handlers.text({text, static_cast<std::size_t>(size)});
    });
  });
  XML_SetStartDoctypeDeclHandler(_parser.get(), [](void* self, const char*, const char*, const char*, int) {
    guarded(self, [](const XmlParser&) { throw InputError("its XML declares a document type."); });
  });
}

void XmlParser::feed(std::string_view piece) {
  _bytes_since_event += piece.size();
  if (_bytes_since_event > max_tag_bytes) throw InputError("its XML has a tag that does not end.");
  const XML_Status status =
      XML_Parse(_parser.get(), piece.data(), static_cast<int>(piece.size()), piece.empty() ? 1 : 0);
  if (_failure) std::rethrow_exception(_failure);
  if (status == XML_STATUS_OK) return;
  throw InputError(cat("its XML is damaged (", XML_ErrorString(XML_GetErrorCode(_parser.get())), ")."));
}

}  // namespace zoo
