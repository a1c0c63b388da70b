#include "plugins/nmt/documents/xliff.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "plugins/nmt/documents/inline_codes.h"
#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/documents/xml_editor.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// XLIFF 2 has no state for it.
constexpr const char* needs_review_substate = "zoo:needs-review";

void require_xliff(const XmlNode& root, const std::string& name) {
  if (!root.is("xliff")) throw InputError(cat(name, " is not XLIFF: its root is ", quote(root.name), '.'));
}

/// What holds a source and its target: a <trans-unit> of 1.2 itself, or the segments of a <unit> of 2.
std::vector<const XmlNode*> segments_of(const XmlNode& unit) {
  return unit.is("unit") ? unit.children_named("segment") : std::vector{&unit};
}

const XmlNode& source_of(const XmlNode& segment, const std::string& name) {
  const XmlNode* source = segment.child(segment.child("seg-source") != nullptr ? "seg-source" : "source");
  if (source == nullptr) throw InputError(cat(name, ':', segment.line, ": this unit has no <source>."));
  return *source;
}

/// Many tools fill a new target with a copy of its source.
bool has_translation(const XmlNode& segment, const XmlNode& source) {
  const XmlNode* target = segment.child("target");
  const std::string text = target == nullptr ? "" : tidy(target->content());
  if (text.empty()) return false;
  const std::string_view state = (segment.is("segment") ? segment : *target)["state"];
  return (state != "new" && state != "needs-translation" && state != "initial") ||
         text != tidy(source.content());
}

/// XLIFF 1.2 marks the sentences within a target.
bool lacks_sentence(const XmlNode& target) {
  return std::ranges::any_of(target.children, [](const XmlNode& mark) {
    return mark.is("mrk") && mark["mtype"] == "seg" && mark.children.empty();
  });
}

class XliffDocument : public Document {
 public:
  XliffDocument(const std::string& bytes, const std::string& name, const std::string& language)
      : _name(name), _xml(bytes, name) {
    require_xliff(_xml.root(), name);
    _is_version_2 = _xml.root()["version"].starts_with('2');
    collect(_xml.root(), {});
    _half_done.report(name, "left as it is, with only some of its sentences translated", "unit");
    for (const XmlNode* holder : _language_holders) check_language((*holder)[language_attribute()], language);
  }

  const std::vector<Unit>& units() const override { return _units; }

  void write(std::span<const TranslatedUnit> translations, const std::string& language,
             std::ostream& out) const override {
    XmlEditor editor(_xml);
    for (const XmlNode* holder : _language_holders) {
      if (language.empty() || !(*holder)[language_attribute()].empty()) continue;
      editor.replace(holder->begin, holder->content_begin,
                     start_tag(*holder, {{language_attribute(), language}}));
    }
    std::map<const XmlNode*, std::string> notes;  // By unit.
    for (std::size_t i = 0; i < _slots.size(); ++i) {
      const auto& [text, is_remembered, doubts] = translations[i];
      if (text) write_target(editor, _slots[i], *text, is_remembered);
      if (doubts.empty()) continue;
      notes[_slots[i].unit] +=
          xml_element(cat(_slots[i].unit->prefix(), "note"), {{_is_version_2 ? "category" : "from", "zoo"}},
                      escape_xml(join(doubts, "; ")));
    }
    for (const auto& [unit, markup] : notes) write_notes(editor, *unit, markup);
    out << editor.result();
  }

 private:
  struct Inherited {
    const XmlNode* language_holder = nullptr;
    bool translates = true;
    bool preserves_space = false;
  };

  /// Where a unit's translation goes.
  struct Slot {
    const XmlNode* unit;
    const XmlNode* segment;
    const XmlNode* source;
  };

  const char* language_attribute() const { return _is_version_2 ? "trgLang" : "target-language"; }

  void check_language(std::string_view wanted, const std::string& language) const {
    if (wanted.empty() && language.empty() && _is_version_2) {
      throw InputError(
          _name + " has no trgLang, which its translations need. Give decode.target_locale, such as de.");
    }
    if (!wanted.empty() && !language.empty() && !is_same_language(wanted, language)) {
      throw InputError(cat(_name, " is to be translated into ", quote(wanted), ", and this command writes ",
                           quote(language), ". Choose another model, or correct its ", language_attribute(),
                           '.'));
    }
  }

  void collect(const XmlNode& node, Inherited inherited) {
    if (node.is(_is_version_2 ? "xliff" : "file")) inherited.language_holder = &node;
    if (!node["translate"].empty()) inherited.translates = node["translate"] != "no";
    if (!node["xml:space"].empty()) inherited.preserves_space = node["xml:space"] == "preserve";
    if (!node.is("trans-unit") && !node.is("unit")) {
      for (const XmlNode& child : node.children) collect(child, inherited);
      return;
    }
    if (!inherited.translates || node["approved"] == "yes") return;
    for (const XmlNode* segment : segments_of(node)) {
      const XmlNode& source = source_of(*segment, _name);
      if (has_translation(*segment, source)) {
        if (lacks_sentence(*segment->child("target"))) {
          _half_done.add([&] { return cat("at line ", segment->line); });
        }
        continue;
      }
      if (source.children.empty()) continue;
      _units.push_back(
          {read_inline_codes(source, &_xml, inherited.preserves_space), cat(_name, ':', source.line)});
      _slots.push_back({&node, segment, &source});
      if (inherited.language_holder != nullptr) _language_holders.insert(inherited.language_holder);
    }
  }

  /// The line break and the blanks before an element, if it starts its line.
  std::string indentation_of(const XmlNode& element) const {
    const std::string_view before = _xml.slice(0, element.begin);
    const std::size_t end = before.find_last_not_of(" \t");
    if (before[end] != '\n') return "";
    return std::string(before.substr(before[end - 1] == '\r' ? end - 1 : end));
  }

  void write_target(XmlEditor& editor, const Slot& slot, const RichText& text, bool is_remembered) const {
    const auto& [unit, segment, source] = slot;
    XmlAttributes attributes;
    if (_is_version_2) {
      const XmlAttributes state{{"state", "translated"},
                                {"subState", is_remembered ? "" : needs_review_substate}};
      editor.replace(segment->begin, segment->content_begin, start_tag(*segment, state));
    } else {
      attributes = {{"state", is_remembered ? "translated" : "needs-review-translation"},
                    {"state-qualifier", is_remembered ? "leveraged-tm" : "leveraged-mt"}};
    }
    std::string markup;
    for (const Inline& piece : text) {
      markup += piece.kind == Inline::Kind::Text ? escape_xml(piece.text) : piece.text;
    }
    if (const XmlNode* old = segment->child("target")) {
      editor.replace(old->begin, old->end, start_tag(*old, attributes) + markup + end_tag(*old));
      return;
    }
    attributes.emplace_back("xml:space", (*source)["xml:space"]);
    editor.insert(source->end,
                  indentation_of(*source) + xml_element(cat(source->prefix(), "target"), attributes, markup));
  }

  /// Where each version's schema has them.
  void write_notes(XmlEditor& editor, const XmlNode& unit, const std::string& notes) const {
    if (!_is_version_2) {
      const XmlNode& last = unit.child("target") != nullptr ? *unit.child("target") : source_of(unit, _name);
      editor.insert(last.end, indentation_of(last) + notes);
    } else if (const XmlNode* old = unit.child("notes")) {
      editor.append(*old, notes);
    } else {
      const XmlNode& next = *std::ranges::find_if(unit.children, [](const XmlNode& child) {
        return child.is("originalData") || child.is("segment") || child.is("ignorable");
      });
      editor.insert(next.begin, xml_element(cat(unit.prefix(), "notes"), {}, notes) + indentation_of(next));
    }
  }

  std::string _name;
  XmlFile _xml;
  bool _is_version_2 = false;
  std::vector<Unit> _units;
  Tally _half_done;
  std::vector<Slot> _slots;
  std::set<const XmlNode*> _language_holders;  // Of those units.
};

class XliffReader : public StoredPairs {
 public:
  explicit XliffReader(const InputFile& file)
      : _name(file.name), _xml(file, {"trans-unit", "unit"}, "file") {}

  LanguagePair languages() const override { return _languages; }

  std::optional<StoredPair> next() override {
    while (_pairs.empty()) {
      const std::optional<XmlNode> unit = _xml.next();
      require_xliff(_xml.root(), _name);
      if (!unit) return std::nullopt;
      if (unit->is("file")) {
        take_languages(*unit);
      } else {
        for (const XmlNode* segment : segments_of(*unit)) add(*unit, *segment);
      }
    }
    StoredPair pair = std::move(_pairs.front());
    _pairs.pop_front();
    return pair;
  }

 private:
  void take_languages(const XmlNode& file) {
    const XmlNode& root = _xml.root();
    _languages =
        root["srcLang"].empty()
            ? LanguagePair{std::string(file["source-language"]), std::string(file["target-language"])}
            : LanguagePair{std::string(root["srcLang"]), std::string(root["trgLang"])};
  }

  void add(const XmlNode& unit, const XmlNode& segment) {
    const bool preserves_space = unit["xml:space"] == "preserve";
    const XmlNode& source = source_of(segment, _name);
    StoredPair& pair = _pairs.emplace_back(
        StoredPair{.source = read_inline_codes(source, nullptr, preserves_space), .line = source.line});
    if (!has_translation(segment, source)) return;
    const XmlNode& target = *segment.child("target");
    pair.target = read_inline_codes(target, nullptr, preserves_space);
    pair.needs_review = target["state"].starts_with("needs-") ||
                        (segment["state"] == "translated" && segment["subState"] == needs_review_substate);
  }

  std::string _name;
  XmlStream _xml;
  LanguagePair _languages;
  std::deque<StoredPair> _pairs;
};

}  // namespace

std::unique_ptr<Document> parse_xliff(const std::string& bytes, const std::string& name,
                                      const std::string& language) {
  return std::make_unique<XliffDocument>(bytes, name, language);
}

std::unique_ptr<StoredPairs> read_xliff(const InputFile& file) {
  return std::make_unique<XliffReader>(file);
}

}  // namespace zoo::nmt
