#include "plugins/nmt/documents/tmx.h"

#include <map>
#include <utility>
#include <vector>

#include "plugins/nmt/documents/inline_codes.h"
#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/documents/xml_editor.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// The author by which translators' tools know a machine's work.
constexpr const char* machine_id = "MT!";
constexpr std::size_t max_tmx_languages = 1000;

class TmxReader : public StoredPairs {
 public:
  TmxReader(const InputFile& file, LanguagePair languages, std::string settings)
      : _name(file.name),
        _xml(file, {"header", "tu"}),
        _languages(std::move(languages)),
        _guesses_target(_languages.target.empty()),
        _settings(std::move(settings)) {}

  LanguagePair languages() const override { return _languages; }

  std::optional<StoredPair> next() override {
    while (true) {
      const std::optional<XmlNode> node = _xml.next();
      if (!_xml.root().is("tmx")) {
        throw InputError(cat(_name, " is not TMX: its root is ", quote(_xml.root().name), '.'));
      }
      if (!node) break;
      if (node->is("tu")) return pair_of(*node);
      if (_languages.source.empty()) take_for_source((*node)["srclang"]);
    }
    if (_sides.empty() || (_has_source && _has_target)) return std::nullopt;
    std::vector<std::string> found;
    found.reserve(_sides.size());
    for (const auto& [language, side] : _sides) found.push_back(quote(language));
    throw InputError(cat(_name, " has nothing in the ", _has_source ? "target" : "source",
                         "'s language, only in ", join(found, ", ", 20), ". Choose two of those with ",
                         _settings, '.'));
  }

 private:
  enum class Side : std::uint8_t { Neither, Source, Target };

  void take_for_source(std::string_view language) {
    if (language != "*all*" && !is_same_language(language, _languages.target)) _languages.source = language;
  }

  Side find_side(std::string_view language, std::int64_t line) {
    if (_languages.source.empty()) take_for_source(language);
    // First by the whole tag, for a file from en-US to en-GB.
    if (fold(language) == fold(_languages.target)) return Side::Target;
    if (is_same_language(language, _languages.source)) return Side::Source;
    if (_languages.target.empty()) _languages.target = language;
    if (is_same_language(language, _languages.target)) return Side::Target;
    if (!_guesses_target) return Side::Neither;
    throw InputError(cat(_name, ':', line, ": there is ", quote(language), " beside ",
                         quote(_languages.source), " and ", quote(_languages.target),
                         ". Choose two languages with ", _settings, '.'));
  }

  Side side_of(std::string_view language, std::int64_t line) {
    if (const auto known = _sides.find(language); known != _sides.end()) return known->second;
    if (language.empty()) throw InputError(cat(_name, ':', line, ": this <tuv> has no xml:lang."));
    if (_sides.size() == max_tmx_languages) throw InputError(_name + " has over 1,000 languages, the limit.");
    return _sides.emplace(language, find_side(language, line)).first->second;
  }

  static bool is_by_machine(const XmlNode& node) {
    return node[node["changeid"].empty() ? "creationid" : "changeid"] == machine_id;
  }

  StoredPair pair_of(const XmlNode& unit) {
    StoredPair pair{.line = unit.line};
    for (const XmlNode* variant : unit.children_named("tuv")) {
      const std::string_view language = (*variant)[(*variant)["xml:lang"].empty() ? "lang" : "xml:lang"];
      const Side side = side_of(language, variant->line);
      const XmlNode* segment = variant->child("seg");
      if (side == Side::Neither || segment == nullptr) continue;
      const bool is_source = side == Side::Source;
      (is_source ? _has_source : _has_target) = true;
      RichText& text = is_source ? pair.source : pair.target;
      // Of several regions, the one that was asked for, or else the first.
      if (!text.empty() && fold(language) != fold(is_source ? _languages.source : _languages.target)) {
        continue;
      }
      text = read_inline_codes(*segment, nullptr, /*preserves_space=*/false);
      if (!is_source) pair.needs_review = is_by_machine((*variant)["changeid"].empty() ? unit : *variant);
    }
    return pair;
  }

  std::string _name;
  XmlStream _xml;
  LanguagePair _languages;
  bool _guesses_target;
  std::string _settings;
  std::map<std::string, Side, std::less<>> _sides;  // Of each tag so far.
  bool _has_source = false;
  bool _has_target = false;
};

std::string tmx_markup(const Inline& piece) {
  using enum Inline::Kind;
  if (piece.kind == Text) return escape_xml(piece.text);
  if (piece.kind == Opening) return xml_element("bpt", {{"i", piece.text}, {"x", piece.text}}, "");
  if (piece.kind == Closing) return xml_element("ept", {{"i", piece.text}}, "");
  return xml_element("ph", {{"x", piece.text}, {"type", piece.kind == Mark ? "x-mark" : ""}}, "");
}

std::string tmx_variant(const std::string& language, const RichText& text) {
  std::string markup;
  for (const Inline& piece : text) markup += tmx_markup(piece);
  return "  " + xml_element("tuv", {{"xml:lang", language}}, xml_element("seg", {}, markup)) + '\n';
}

}  // namespace

std::unique_ptr<StoredPairs> read_tmx(const InputFile& file, LanguagePair languages, std::string settings) {
  return std::make_unique<TmxReader>(file, std::move(languages), std::move(settings));
}

TmxWriter::TmxWriter(std::ostream& out, LanguagePair languages)
    : _out(out), _languages(std::move(languages)) {
  const XmlAttributes header{
      {"creationtool", "zoo"}, {"creationtoolversion", "1"},   {"segtype", "paragraph"}, {"o-tmf", "zoo"},
      {"adminlang", "en"},     {"srclang", _languages.source}, {"datatype", "plaintext"}};
  _out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<tmx version=\"1.4\">\n"
       << xml_element("header", header, "") << "\n<body>\n";
}

void TmxWriter::add(const StoredPair& pair) {
  _out << xml_element("tu", {{"creationid", pair.needs_review ? machine_id : ""}},
                      '\n' + tmx_variant(_languages.source, pair.source) +
                          tmx_variant(_languages.target, pair.target))
       << '\n';
}

void TmxWriter::finish() {
  _out << "</body>\n</tmx>\n";
}

}  // namespace zoo::nmt
