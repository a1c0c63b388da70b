#include "plugins/nmt/documents/reader.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "plugins/nmt/documents/formats.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/outputs.h"
#include "zoo/unicode.h"

namespace zoo::nmt {
namespace {

/// Roughly what a parsed document and its translation hold, for each byte of its text.
constexpr std::size_t document_growth = 16;

class DocumentReader : public ItemReader {
 public:
  DocumentReader(std::vector<DocumentFile> files, LineCutter cutter, std::string language, bool goes_on)
      : _files(std::move(files)),
        _cutter(std::move(cutter)),
        _language(std::move(language)),
        _goes_on(goes_on) {}

  bool skip() override {
    if (_next_file == _files.size()) return false;
    ++_next_file;
    return true;
  }

  std::optional<Item> next() override {
    if (!_cutter.has_more()) {
      if (_units.empty()) {
        return _next_file == _files.size() ? std::nullopt : std::optional(open(_files[_next_file++]));
      }
      BareUnit unit(_units.front().source);
      std::string text = tidy(tagged_line(unit.text()));
      _cutter.begin({std::move(text), _units.front().place, std::move(unit)});
      _units = _units.subspan(1);
    }
    Item item = _cutter.next();
    item.is_continued = item.is_continued || !_units.empty();
    return item;
  }

 private:
  Item open(const DocumentFile& source) {
    const std::string& name = source.file.name;
    _document = nullptr;
    try {
      _document = read_document(source.file, source.format, _language);
    } catch (const InputError& error) {
      if (!_goes_on) throw;
      Account(name, "documents").leave_out("unreadable");
      return {DocumentStart{name, nullptr, error.what()}};
    }
    _units = _document->units();
    Account(name, "texts").use(static_cast<double>(_units.size()));
    if (_units.empty()) inform(name, ": nothing is left to translate.");
    std::size_t bytes = 0;
    for (const Unit& unit : _units) {
      for (const Inline& piece : unit.source) bytes += sizeof(piece) + piece.text.size();
    }
    require_memory(4 * bytes);
    return {DocumentStart{name, _document}, 1, document_growth * bytes, !_units.empty()};
  }

  std::vector<DocumentFile> _files;
  LineCutter _cutter;
  std::string _language;
  bool _goes_on;
  std::size_t _next_file = 0;
  std::shared_ptr<const Document> _document;
  std::span<const Unit> _units;  // Its own that have not begun.
};

/// What is hidden, what Word keeps beside a file that it has open, and a folder of earlier translations.
bool is_no_source(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::error_code ignored;
  return name.starts_with('.') || name.starts_with("~$") ||
         std::filesystem::exists(path / ".zoo-journal", ignored);
}

std::vector<DocumentFile> list_folder(const InputFile& folder, const std::optional<std::string>& wanted) {
  namespace fs = std::filesystem;
  std::vector<DocumentFile> files;
  Tally others;
  for (auto entry = fs::recursive_directory_iterator(folder.path); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (is_no_source(path)) {
      entry.disable_recursion_pending();
    } else if (const auto format = document_format_of(path);
               format && entry->is_regular_file() && wanted.value_or(*format) == *format) {
      note_reading(path);
      files.push_back({{path, path}, *format});
    } else if (!entry->is_directory()) {
      others.add([&] { return quote(path.native()); });
    }
  }
  if (files.empty()) {
    throw InputError(cat(folder.name, " holds no ", wanted ? *wanted + " file." : "document."));
  }
  others.report(folder.name, "neither translated nor copied", "file");
  std::ranges::sort(files, {}, [](const DocumentFile& one) { return one.file.name; });
  return files;
}

}  // namespace

std::vector<DocumentFile> list_documents(const InputFile& input, const std::optional<std::string>& format) {
  if (std::error_code ignored; std::filesystem::is_directory(input.path, ignored)) {
    return list_folder(input, format);
  }
  if (const std::optional<std::string> own = format ? format : document_format_of(input.name)) {
    return {{input, *own}};
  }
  throw InputError(input.name + " has no document's ending, and another input has. Translate it by itself.");
}

std::unique_ptr<ItemReader> read_documents(std::vector<DocumentFile> files, LineCutter cutter,
                                           std::string language, bool goes_on) {
  return std::make_unique<DocumentReader>(std::move(files), std::move(cutter), std::move(language), goes_on);
}

}  // namespace zoo::nmt
