#include "plugins/nmt/documents/docx.h"

#include <deque>
#include <utility>

#include "plugins/nmt/documents/archive.h"
#include "plugins/nmt/documents/docx_comments.h"
#include "plugins/nmt/documents/docx_paragraph.h"
#include "plugins/nmt/documents/stored_pair.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/pattern.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

class DocxDocument : public Document {
 public:
  DocxDocument(Archive archive, const std::string& name) : _archive(std::move(archive)) {
    static const Pattern text_part(R"(^word/(?:document|header|footer|footnotes|endnotes)[0-9]*\.xml$)");
    for (const auto& [part_name, bytes, date, is_compressed] : _archive) {
      if (part_name.starts_with("word/charts/") || part_name.starts_with("word/diagrams/")) {
        warn(name, ": the text of charts and SmartArt is not translated.");
      }
      if (text_part.find_all(part_name).empty()) continue;
      Part& part =
          _parts.emplace_back(Part{part_name, XmlFile(bytes, cat(name, ", ", part_name)), _units.size()});
      const bool is_main = part.xml.root().is("document");
      if (is_main) _main_part = part_name;
      collect(part, part.xml.root(), is_main ? name : cat(name, ", ", part_name), is_main);
    }
    if (_main_part.empty()) {
      throw InputError(name + " is a zip file, but has no word/document.xml. Save it as DOCX.");
    }
  }

  const std::vector<Unit>& units() const override { return _units; }

  void write(std::span<const TranslatedUnit> translations, const std::string& /*language*/,
             std::ostream& out) const override {
    for (const ArchiveEntry& entry : _archive) require_memory(2 * entry.bytes.size());
    Archive archive = _archive;
    DocxComments comments(archive, _main_part);
    for (const Part& part : _parts) {
      find_entry(archive, part.name)->bytes = edited(part, translations.subspan(part.first_unit), comments);
    }
    comments.finish();
    out << pack_zip(archive);
  }

 private:
  struct Slot {
    DocxParagraph paragraph;
    bool takes_comments;  ///< Word has none in headers and text boxes.
  };

  struct Part {
    std::string name;
    XmlFile xml;
    std::size_t first_unit;
    std::vector<Slot> slots;
  };

  void collect(Part& part, const XmlNode& node, const std::string& name, bool takes_comments) {
    if (node.is("p") && node.prefix() == part.xml.root().prefix()) {
      if (DocxParagraph paragraph(node); !tidy(plain_text(paragraph.text())).empty()) {
        _units.push_back({paragraph.text(), cat(name, ", paragraph ", part.slots.size() + 1)});
        part.slots.push_back({std::move(paragraph), takes_comments});
      }
      takes_comments = false;
    }
    for (const XmlNode& child : node.children) collect(part, child, name, takes_comments);
  }

  static std::string edited(const Part& part, std::span<const TranslatedUnit> translations,
                            DocxComments& comments) {
    XmlEditor editor(part.xml);
    // From the end, so that a text box comes before the paragraph that it is in.
    for (std::size_t i = part.slots.size(); i-- > 0;) {
      const auto& [paragraph, takes_comments] = part.slots[i];
      const auto& [text, is_remembered, doubts] = translations[i];
      const std::size_t begin = paragraph.content_begin();
      const std::size_t end = paragraph.element().content_end;
      std::string runs =
          text && *text != paragraph.text() ? paragraph.runs(*text, editor) : editor.take(begin, end);
      if (takes_comments && !doubts.empty()) runs = comments.add(join(doubts, "; "), runs);
      editor.replace(begin, end, std::move(runs));
    }
    return editor.result();
  }

  Archive _archive;
  std::string _main_part;
  std::deque<Part> _parts;  // They must stay where they are.
  std::vector<Unit> _units;
};

}  // namespace

std::unique_ptr<Document> parse_docx(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw InputError(name + " has a password, or is in Word's old format. Save it as DOCX, without one.");
  }
  return std::make_unique<DocxDocument>(unpack_zip(std::move(bytes), name), name);
}

}  // namespace zoo::nmt
