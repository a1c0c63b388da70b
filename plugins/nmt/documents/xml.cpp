#include "plugins/nmt/documents/xml.h"

#include <expat.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <new>

#include "zoo/byte_reader.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t max_xml_depth = 200;
constexpr std::size_t max_element_bytes = std::size_t{16} << 20U;
constexpr std::size_t xml_piece_bytes = std::size_t{256} << 10U;
/// A tree of the smallest elements is this many times its markup.
constexpr std::size_t tree_growth = 64;

/// Makes trees of what Expat finds. If no element is wanted, it makes the root's, and keeps the markup.
class TreeBuilder {
 public:
  TreeBuilder(std::string name, std::vector<std::string> wanted, std::string heading);
  TreeBuilder(const TreeBuilder&) = delete;
  TreeBuilder& operator=(const TreeBuilder&) = delete;

  /// An empty piece ends the file.
  void feed(std::string_view piece);

  std::deque<XmlNode> finished;
  XmlNode bare_root;
  std::string source;

 private:
  /// No exception may pass through the library's C.
  template <auto Step, typename... Arguments>
  static void handler(void* self, Arguments... arguments) {
    auto& builder = *static_cast<TreeBuilder*>(self);
    if (builder._failure) return;
    if (builder._wanted.empty() || builder._open.empty()) builder._pending_bytes = 0;
    try {
      (builder.*Step)(arguments...);
    } catch (...) {
      builder._failure = std::current_exception();
      XML_StopParser(builder._parser.get(), /*resumable=*/XML_FALSE);
    }
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(cat(_name, ':', XML_GetCurrentLineNumber(_parser.get()), ": ", why));
  }

  void keep_markup(const char* markup, int size) {
    if (_wanted.empty()) source.append(markup, size);
  }

  void declare(const char* version, const char* encoding, int /*is_standalone*/) {
    if (encoding == nullptr || fold(encoding) == "utf-8") {
      XML_DefaultCurrent(_parser.get());
    } else {
      source += cat(R"(<?xml version=")", version, R"(" encoding="UTF-8"?>)");
    }
  }

  void open(const char* name, const char** attributes) {
    if (++_depth > max_xml_depth) {
      refuse(cat("elements are nested over ", max_xml_depth, " deep, the limit."));
    }
    XmlNode node{.name = name,
                 .line = static_cast<std::int64_t>(XML_GetCurrentLineNumber(_parser.get())),
                 .begin = source.size()};
    const int specified = XML_GetSpecifiedAttributeCount(_parser.get());
    node.attributes.reserve(specified / 2);
    for (int i = 0; i < specified; i += 2) node.attributes.emplace_back(attributes[i], attributes[i + 1]);
    XML_DefaultCurrent(_parser.get());
    node.content_begin = source.size();
    if (_depth == 1) bare_root = node;
    const auto is_named = [&](const std::string& local) { return node.is(local); };
    if (_wanted.empty() || !_open.empty() || std::ranges::any_of(_wanted, is_named)) {
      _open.push_back(std::move(node));
    } else if (node.is(_heading)) {
      finished.push_back(std::move(node));
    }
  }

  void add_text(const char* text, int size) {
    if (!_open.empty()) {
      std::vector<XmlNode>& siblings = _open.back().children;
      if (siblings.empty() || !siblings.back().is_text()) siblings.emplace_back();
      siblings.back().text.append(text, size);
    }
    XML_DefaultCurrent(_parser.get());
  }

  void close(const char* /*name*/) {
    --_depth;
    if (_open.empty()) return;
    XmlNode node = std::move(_open.back());
    _open.pop_back();
    node.content_end = source.size();
    XML_DefaultCurrent(_parser.get());
    node.end = source.size();
    if (_open.empty()) {
      finished.push_back(std::move(node));
    } else {
      _open.back().children.push_back(std::move(node));
    }
  }

  void refuse_entity(const char* name) {
    refuse(
        cat("the entity ", quote(name), " is not one of XML's own, and no other is read. Write its text."));
  }

  std::string _name;
  std::vector<std::string> _wanted;
  std::string _heading;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> _parser{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::exception_ptr _failure;
  std::vector<XmlNode> _open;
  std::size_t _depth = 0;
  std::size_t _pending_bytes = 0;
  bool _has_begun = false;
};

TreeBuilder::TreeBuilder(std::string name, std::vector<std::string> wanted, std::string heading)
    : _name(std::move(name)), _wanted(std::move(wanted)), _heading(std::move(heading)) {
  XML_Parser parser = _parser.get();
  if (parser == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser, this);
  XML_SetDefaultHandler(parser, handler<&TreeBuilder::keep_markup>);
  XML_SetXmlDeclHandler(parser, handler<&TreeBuilder::declare>);
  XML_SetElementHandler(parser, handler<&TreeBuilder::open>, handler<&TreeBuilder::close>);
  XML_SetCharacterDataHandler(parser, handler<&TreeBuilder::add_text>);
  const auto on_entity = [](void* self, const char* entity, auto... /*details*/) {
    handler<&TreeBuilder::refuse_entity>(self, entity);
  };
  XML_SetSkippedEntityHandler(parser, on_entity);
  XML_SetEntityDeclHandler(parser, on_entity);
}

void TreeBuilder::feed(std::string_view piece) {
  // An editor that saves in another encoding leaves the declaration as it was.
  if (!std::exchange(_has_begun, true)) {
    if (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF")) {
      XML_SetEncoding(_parser.get(), "UTF-16");
    }
    if (piece.starts_with("\uFEFF")) {
      XML_SetEncoding(_parser.get(), "UTF-8");
      source = "\uFEFF";
    }
  }
  _pending_bytes += piece.size();
  if (_pending_bytes > max_element_bytes) refuse("an element or a tag is over 16 MB, the limit.");
  require_memory(tree_growth * piece.size());
  const XML_Status status =
      XML_Parse(_parser.get(), piece.data(), static_cast<int>(piece.size()), piece.empty() ? 1 : 0);
  if (_failure) std::rethrow_exception(_failure);
  if (status == XML_STATUS_OK) return;
  refuse(cat("cannot read this XML: ", XML_ErrorString(XML_GetErrorCode(_parser.get())),
             ". Check that the file is whole, and saved as UTF-8."));
}

}  // namespace

bool XmlNode::is_any_of(std::initializer_list<std::string_view> locals) const {
  return std::ranges::any_of(locals, [&](std::string_view local) { return is(local); });
}

const XmlNode* XmlNode::child(std::string_view local) const {
  const auto found = std::ranges::find_if(children, [&](const XmlNode& node) { return node.is(local); });
  return found == children.end() ? nullptr : &*found;
}

std::vector<const XmlNode*> XmlNode::children_named(std::string_view local) const {
  std::vector<const XmlNode*> found;
  for (const XmlNode& node : children) {
    if (node.is(local)) found.push_back(&node);
  }
  return found;
}

std::string_view XmlNode::operator[](std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return "";
}

std::string XmlNode::content() const {
  std::string all = text;
  for (const XmlNode& node : children) all += node.content();
  return all;
}

struct XmlStream::Impl {
  Impl(const InputFile& file, std::vector<std::string> wanted, std::string heading)
      : bytes(file), builder(file.name, std::move(wanted), std::move(heading)) {}

  ByteReader bytes;
  TreeBuilder builder;
  bool has_ended = false;
};

XmlStream::XmlStream(const InputFile& file, std::vector<std::string> wanted, std::string heading)
    : _impl(std::make_unique<Impl>(file, std::move(wanted), std::move(heading))) {}

XmlStream::~XmlStream() = default;

std::optional<XmlNode> XmlStream::next() {
  std::deque<XmlNode>& finished = _impl->builder.finished;
  while (finished.empty() && !_impl->has_ended) {
    const std::string_view piece = _impl->bytes.next();
    _impl->has_ended = piece.empty();
    _impl->builder.feed(piece);
  }
  if (finished.empty()) return std::nullopt;
  XmlNode node = std::move(finished.front());
  finished.pop_front();
  return node;
}

const XmlNode& XmlStream::root() const {
  return _impl->builder.bare_root;
}

XmlFile::XmlFile(std::string_view bytes, const std::string& name) {
  TreeBuilder builder(name, {}, "");
  builder.source.reserve(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += xml_piece_bytes) {
    builder.feed(bytes.substr(at, xml_piece_bytes));
  }
  builder.feed("");
  _source = std::move(builder.source);
  _root = std::move(builder.finished.front());
}

}  // namespace zoo::nmt
