#include "plugins/nmt/documents/inline_codes.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace zoo::nmt {
namespace {

std::string_view first_attribute(const XmlNode& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (!node[name].empty()) return node[name];
  }
  return "";
}

bool is_protected(const XmlNode& node) {
  return node["translate"] == "no" || node["mtype"] == "protected";
}

bool is_line_break(const XmlNode& node) {
  return node["ctype"] == "lb" || node["type"] == "lb" || node["subType"] == "xlf:lb";
}

/// Angular writes each tag of a pair as a placeholder.
bool is_silent_code(const XmlNode& node) {
  return is_line_break(node) || node.is_any_of({"it", "ut", "cp"}) || node["type"] == "x-mark" ||
         node["id"].starts_with("START_") || node["id"].starts_with("CLOSE_");
}

/// What the start of a span has in common with its end.
std::string_view span_of(const XmlNode& node) {
  return first_attribute(node, {"rid", "startRef", "i", "id"});
}

class InlineCodeReader {
 public:
  InlineCodeReader(const XmlFile* file, bool preserves_space)
      : _file(file), _preserves_space(preserves_space) {}

  void read(const XmlNode& parent) {
    std::vector<Start> starts;
    for (const XmlNode& node : parent.children) {
      if (node.is_text()) {
        add_text(node.text);
      } else if (node.is_any_of({"g", "pc", "mrk", "hi"}) && !is_protected(node) && !node.children.empty()) {
        add(Opening, node, node.begin, node.content_begin);
        read(node);
        add(Closing, node, node.content_end, node.end);
      } else if (node.is_any_of({"bpt", "bx", "sc", "sm"})) {
        starts.push_back({&node, text.size()});
        add(Mark, node, node.begin, node.end);
      } else if (node.is_any_of({"ept", "ex", "ec", "em"})) {
        end_span(node, starts);
      } else {
        add(is_silent_code(node) ? Mark : Value, node, node.begin, node.end);
      }
    }
  }

  RichText text;

 private:
  using enum Inline::Kind;

  struct Start {
    const XmlNode* node;
    std::size_t index;
  };

  void add(Inline::Kind kind, const XmlNode& node, std::size_t begin, std::size_t end) {
    if (_file != nullptr) {
      text.push_back({kind, std::string(_file->slice(begin, end))});
    } else if (is_line_break(node)) {
      text.push_back({kind, "\n"});
    } else {
      const std::string_view id = first_attribute(node, {"x", "id", "mid", "i", "startRef"});
      text.push_back({kind, id.empty() && !node.is("hi") ? node.content() : std::string(id)});
    }
  }

  /// Spans may overlap, or end in another segment. Their codes then stay marks.
  void end_span(const XmlNode& node, std::vector<Start>& starts) {
    if (starts.empty() || span_of(*starts.back().node) != span_of(node)) {
      add(Mark, node, node.begin, node.end);
      return;
    }
    const auto [start, index] = starts.back();
    starts.pop_back();
    if (is_protected(*start)) {
      text.resize(index);
      add(Value, *start, start->begin, node.end);
    } else {
      text[index].kind = Opening;
      add(Closing, node, node.begin, node.end);
    }
  }

  void add_text(std::string_view words) {
    std::size_t done = 0;
    for (std::size_t at = words.find('\n'); at != std::string_view::npos; at = words.find('\n', at + 1)) {
      const std::string_view next = words.substr(at + 1);
      if (!_preserves_space && (next.starts_with(' ') || next.starts_with('\t'))) continue;
      if (at > done) text.push_back({Text, std::string(words.substr(done, at - done))});
      text.push_back({Mark, "\n"});
      done = at + 1;
    }
    if (done < words.size()) text.push_back({Text, std::string(words.substr(done))});
  }

  const XmlFile* _file;
  bool _preserves_space;
};

}  // namespace

RichText read_inline_codes(const XmlNode& segment, const XmlFile* file, bool preserves_space) {
  InlineCodeReader reader(file, preserves_space || segment["xml:space"] == "preserve");
  reader.read(segment);
  return std::move(reader.text);
}

}  // namespace zoo::nmt
