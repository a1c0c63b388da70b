#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/nmt/documents/document.h"
#include "plugins/nmt/documents/xml_editor.h"

namespace zoo::nmt {

/// A <w:p>. Word cuts text into runs wherever it was edited or checked, so those that look alike are joined,
/// and only those that differ from the usual look are marked up.
class DocxParagraph {
 public:
  /// It refers to the element.
  explicit DocxParagraph(const XmlNode& element);

  const XmlNode& element() const { return *_element; }
  /// Where its runs begin.
  std::size_t content_begin() const;

  const RichText& text() const { return _text; }
  /// New runs for a translation of that. Paragraphs within it, in text boxes, must have been edited already.
  std::string runs(const RichText& text, XmlEditor& editor) const;

 private:
  /// The smallest piece: an element within a run, or one beside the runs.
  struct Atom {
    const XmlNode* node;
    const XmlNode* run = nullptr;
  };

  /// What an Inline's number stands for.
  struct Markup {
    std::vector<Atom> atoms;             ///< Of a mark or a value.
    const XmlNode* container = nullptr;  ///< A link or the like, of a pair.
    const XmlNode* look = nullptr;       ///< The run whose properties the text within a pair has.
  };

  static std::vector<Atom> atoms_of(const XmlNode& parent);
  static const XmlNode* usual_look(std::span<const Atom> atoms);
  static std::vector<std::size_t> field_ends(std::span<const Atom> atoms);

  void read(std::span<const Atom> atoms, const XmlNode* usual);
  void add_kept(Inline::Kind kind, std::span<const Atom> atoms);
  Inline open(const XmlNode* container, const XmlNode* look);

  const XmlNode* _element;
  const XmlNode* _look = nullptr;
  RichText _text;
  std::vector<Markup> _markup;
};

}  // namespace zoo::nmt
