#include "plugins/nmt/documents/docx_paragraph.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "plugins/nmt/documents/inlines.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

std::optional<std::string> run_text_of(const XmlNode& node) {
  if (node.is("t")) return node.content();
  if (node.is("noBreakHyphen")) return "-";
  return std::nullopt;
}

bool holds_runs(const XmlNode& node) {
  return node.is_any_of(
             {"hyperlink", "ins", "moveTo", "smartTag", "sdt", "sdtContent", "customXml", "dir", "bdo"}) &&
         std::ranges::any_of(node.children,
                             [](const XmlNode& child) { return child.is("r") || holds_runs(child); });
}

bool is_property(const XmlNode& node) {
  return node.name.ends_with("Pr");
}

/// A container's properties come before its runs.
std::size_t end_of_properties(const XmlNode& element) {
  std::size_t end = element.content_begin;
  for (const XmlNode& child : element.children) {
    if (is_property(child)) end = child.end;
  }
  return end;
}

bool stands_for_word(const XmlNode& node) {
  return node.is_any_of({"fldSimple", "oMath", "sym", "object", "ruby"}) || node.child("inline") != nullptr;
}

/// The same for runs that a reader cannot tell apart.
std::string look_of(const XmlNode* run) {
  const XmlNode* properties = run == nullptr ? nullptr : run->child("rPr");
  if (properties == nullptr) return "";
  std::string look;
  for (const XmlNode& property : properties->children) {
    if (property.is_text() || property.is_any_of({"lang", "noProof"})) continue;
    const std::string tag = start_tag(property, {{cat(property.prefix(), "hint"), ""}});
    if (!tag.ends_with("rFonts>")) look += tag;
  }
  return look;
}

std::string_view field_step(const XmlNode& node) {
  return node.is("fldChar") ? node[cat(node.prefix(), "fldCharType")] : "";
}

}  // namespace

DocxParagraph::DocxParagraph(const XmlNode& element) : _element(&element) {
  const std::vector<Atom> atoms = atoms_of(element);
  _look = usual_look(atoms);
  read(atoms, _look);
}

std::size_t DocxParagraph::content_begin() const {
  return end_of_properties(*_element);
}

/// Without what Word works out again, and what belongs to the source's spelling.
std::vector<DocxParagraph::Atom> DocxParagraph::atoms_of(const XmlNode& parent) {
  std::vector<Atom> atoms;
  const auto add = [&](const XmlNode& node, const XmlNode* run) {
    if (node.is_text() || is_property(node) ||
        node.is_any_of({"proofErr", "lastRenderedPageBreak", "softHyphen"})) {
      return;
    }
    atoms.push_back({&node, run});
  };
  for (const XmlNode& child : parent.children) {
    if (child.is("r") && child.prefix() == parent.prefix()) {
      for (const XmlNode& node : child.children) add(node, &child);
    } else {
      add(child, nullptr);
    }
  }
  return atoms;
}

/// A run with the look that most of the text has.
const XmlNode* DocxParagraph::usual_look(std::span<const Atom> atoms) {
  std::map<std::string, std::size_t> lengths;
  const XmlNode* usual = nullptr;
  std::size_t most = 0;
  for (const auto& [node, run] : atoms) {
    const std::optional<std::string> words = run_text_of(*node);
    if (!words) continue;
    const std::size_t length = lengths[look_of(run)] += words->size();
    if (length > most) usual = run;
    most = std::max(most, length);
  }
  return usual;
}

/// For the first atom of each field that Word works out, such as a page's number, the index behind its last.
/// The text of a link is translated, and so is that of a field which ends in another paragraph.
std::vector<std::size_t> DocxParagraph::field_ends(std::span<const Atom> atoms) {
  std::vector<std::size_t> ends(atoms.size());
  std::vector<std::pair<std::size_t, std::string>> fields;  // Each open one's start and instruction.
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    const XmlNode& node = *atoms[i].node;
    if (field_step(node) == "begin") fields.emplace_back(i, "");
    if (fields.empty()) continue;
    if (node.is("instrText")) fields.back().second += node.content();
    if (field_step(node) != "end") continue;
    if (!trim(fields.back().second).starts_with("HYPERLINK")) ends[fields.back().first] = i + 1;
    fields.pop_back();
  }
  return ends;
}

void DocxParagraph::read(std::span<const Atom> atoms, const XmlNode* usual) {
  using enum Inline::Kind;
  const std::vector<std::size_t> ends = field_ends(atoms);
  const std::string usual_key = look_of(usual);
  std::string current = usual_key;
  Inline closing;
  std::size_t text_end = 0;
  // Marks behind a look's last word stay outside its pair.
  const auto end_look = [&] {
    if (current != usual_key) _text.insert(_text.begin() + static_cast<std::ptrdiff_t>(text_end), closing);
    current = usual_key;
  };
  for (std::size_t i = 0; i < atoms.size(); i = std::max(i + 1, ends[i])) {
    const auto& [node, run] = atoms[i];
    if (std::optional<std::string> words = run_text_of(*node)) {
      const std::string look = look_of(run);
      if (words->empty()) continue;
      if (look != current && (look == usual_key || *words != " ")) {
        end_look();
        if (look != usual_key) closing = open(nullptr, run);
        current = look;
      }
      add_inline(_text, {Text, *std::move(words)});
      text_end = _text.size();
    } else if (holds_runs(*node)) {
      end_look();
      const std::vector<Atom> inner = atoms_of(*node);
      const XmlNode* look = usual_look(inner);
      const Inline end = open(node, look);
      read(inner, look);
      _text.push_back(end);
    } else if (ends[i] > 0) {
      add_kept(Value, atoms.subspan(i, ends[i] - i));
    } else {
      add_kept(stands_for_word(*node) ? Value : Mark, atoms.subspan(i, 1));
    }
  }
  end_look();
}

/// Neighbouring marks become one, so that no word can come between a field's start and its instruction.
void DocxParagraph::add_kept(Inline::Kind kind, std::span<const Atom> atoms) {
  if (kind != Inline::Kind::Mark || _text.empty() || _text.back().kind != kind) {
    _text.push_back({kind, std::to_string(_markup.size())});
    _markup.emplace_back();
  }
  _markup.back().atoms.insert(_markup.back().atoms.end(), atoms.begin(), atoms.end());
}

/// Returns what closes the pair.
Inline DocxParagraph::open(const XmlNode* container, const XmlNode* look) {
  const std::string number = std::to_string(_markup.size());
  _markup.push_back({.container = container, .look = look});
  _text.push_back({Inline::Kind::Opening, number});
  return {Inline::Kind::Closing, number};
}

std::string DocxParagraph::runs(const RichText& text, XmlEditor& editor) const {
  using enum Inline::Kind;
  const std::string prefix(_element->prefix());
  const auto run_like = [&](const XmlNode* run, const std::string& content) {
    const std::string properties =
        run == nullptr ? "" : editor.take(run->content_begin, end_of_properties(*run));
    return xml_element(prefix + "r", {}, properties + content);
  };
  std::string runs;
  std::vector<const XmlNode*> looks{_look};
  for (const auto& [kind, words] : text) {
    if (kind == Text) {
      runs +=
          run_like(looks.back(), xml_element(prefix + "t", {{"xml:space", "preserve"}}, escape_xml(words)));
      continue;
    }
    const auto& [atoms, container, look] = _markup[std::stoul(words)];
    if (kind == Opening) looks.push_back(look);
    if (kind == Closing) looks.pop_back();
    if (container != nullptr) {
      runs += kind == Opening ? editor.take(container->begin, end_of_properties(*container))
                              : end_tag(*container);
    }
    for (const auto& [node, run] : atoms) {
      const std::string markup = editor.take(node->begin, node->end);
      runs += run == nullptr ? markup : run_like(run, markup);
    }
  }
  return runs;
}

}  // namespace zoo::nmt
