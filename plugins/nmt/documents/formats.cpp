#include "plugins/nmt/documents/formats.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "plugins/nmt/documents/docx.h"
#include "plugins/nmt/documents/html.h"
#include "plugins/nmt/documents/json.h"
#include "plugins/nmt/documents/markdown.h"
#include "plugins/nmt/documents/po.h"
#include "plugins/nmt/documents/subtitles.h"
#include "plugins/nmt/documents/xliff.h"
#include "zoo/byte_reader.h"
#include "zoo/error.h"
#include "zoo/file_name.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr std::size_t max_document_bytes = std::size_t{64} << 20U;

struct DocumentFormat {
  std::string_view name;
  std::string_view endings;
  /// Takes UTF-8 without a byte-order mark. Null if the format has its own way with encodings.
  std::unique_ptr<Document> (*parse_text)(std::string text, const std::string& name) = nullptr;
};

constexpr std::array<DocumentFormat, 8> known_formats{{
    {"srt", ".srt", parse_srt},
    {"vtt", ".vtt", parse_vtt},
    {"html", ".html .htm", parse_html},
    {"markdown", ".md .markdown", parse_markdown},
    {"po", ".po .pot", parse_po},
    {"json", ".json .arb", parse_json},
    {"xliff", ".xlf .xliff .sdlxliff .mqxliff"},
    {"docx", ".docx"},
}};

/// Writes the byte-order mark that the source had.
class MarkedDocument : public Document {
 public:
  explicit MarkedDocument(std::unique_ptr<Document> unmarked) : _unmarked(std::move(unmarked)) {}

  const std::vector<Unit>& units() const override { return _unmarked->units(); }
  void write(std::span<const TranslatedUnit> translations, const std::string& language,
             std::ostream& out) const override {
    _unmarked->write(translations, language, out << "\uFEFF");
  }

 private:
  std::unique_ptr<Document> _unmarked;
};

void require_utf8(std::string_view text, const InputFile& file) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::int64_t line = 1;
  for (std::size_t at = 0; at < text.size();) {
    UChar32 c = 0;
    U8_NEXT(bytes, at, text.size(), c);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
    if (c == '\n') ++line;
    if (c > 0) continue;
    throw InputError(cat(file.name, ':', line,
                         ": this line is not text in the expected encoding. Save the file as UTF-8",
                         file.is_upload ? "." : ", or name its encoding, such as --encoding windows-1252."));
  }
}

}  // namespace

std::vector<std::string> document_formats() {
  std::vector<std::string> names;
  names.reserve(known_formats.size());
  for (const DocumentFormat& format : known_formats) names.emplace_back(format.name);
  return names;
}

std::vector<std::string> document_endings() {
  std::vector<std::string> endings;
  for (const DocumentFormat& format : known_formats) {
    std::ranges::move(split(format.endings, ' '), std::back_inserter(endings));
  }
  return endings;
}

std::optional<std::string> document_format_of(const std::filesystem::path& file) {
  const std::string ending = name_without_gz(fold(file.native())).extension();
  for (const DocumentFormat& format : known_formats) {
    if (std::ranges::count(split(format.endings, ' '), ending) > 0) return std::string(format.name);
  }
  return std::nullopt;
}

std::unique_ptr<Document> read_document(const InputFile& file, const std::string& format,
                                        const std::string& language) {
  if (format == "xliff") return parse_xliff(ByteReader(file).rest(max_document_bytes), file.name, language);
  if (format == "docx") return parse_docx(ByteReader(file).rest(max_document_bytes), file.name);
  ByteReader reader(file, ByteReader::Content::Text);
  std::string text = reader.rest(max_document_bytes);
  require_utf8(text, file);
  std::unique_ptr<Document> document =
      std::ranges::find(known_formats, format, &DocumentFormat::name)->parse_text(std::move(text), file.name);
  if (!reader.is_marked()) return document;
  return std::make_unique<MarkedDocument>(std::move(document));
}

}  // namespace zoo::nmt
