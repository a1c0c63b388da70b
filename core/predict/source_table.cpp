#include <fcntl.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/io/checksum.h"
#include "core/predict/source_output.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// The journal's name for the table as a whole, whose text lists the files that it has rows of.
constexpr const char* whole_table = "";

/// The rows wait in the journal, so that the table appears whole.
class SourceTable : public SourceOutput {
 public:
  SourceTable(const SourceRequest& request, std::span<const Source> sources, const Framing& framing)
      : _sources(sources),
        _framing(framing),
        _earlier(request.earlier),
        _path(request.output),
        _table(request.output),
        _journal_path(request.output.parent_path() /
                      cat('.', request.output.filename().native(), ".zoo-journal")),
        _journal(_journal_path, request.recipe, Journal::Texts::Kept),
        _is_journal_needed(_journal.file().size() > 0) {
    inherit_permissions(_journal.file(), request.output);
    if (_earlier != Earlier::Overwrite) refuse_to_lose_rows();
  }

  ~SourceTable() override {
    if (std::error_code ignored; !_is_journal_needed) fs::remove(_journal_path, ignored);
  }

  Journal& journal() override { return _journal; }

  SourceState state_of(std::size_t source) override {
    const std::vector<Journal::Entry>& history = _journal.history(name_of(source));
    if (history.empty()) return SourceState::New;
    _entries[source] = history.back();
    return _journal.state_of(history.back(), _sources[source]);
  }

  void put(std::size_t source, const Journal::Fingerprint& fingerprint, SourcePredictor::Outcome outcome,
           std::string_view rows) override {
    const bool is_whole = outcome == SourcePredictor::Outcome::Whole;
    _entries[source] = _journal.add(name_of(source), fingerprint, is_whole, rows);
    _is_journal_needed = _is_journal_needed || is_whole;
  }

  std::vector<std::string> finish() override {
    std::ostream& out = _table.stream();
    out << _framing.head();
    for (const char* separator = ""; const auto& [source, entry] : _entries) {
      if (entry.kept_bytes > 0) {
        out << std::exchange(separator, _framing.separator()) << _journal.text_of(entry);
      }
    }
    out << _framing.tail();
    _table.commit();
    _is_journal_needed = _earlier == Earlier::Resume ||
                         std::ranges::any_of(_entries, [](const auto& one) { return !one.second.is_whole; });
    if (_is_journal_needed) {
      const std::set<std::string> own = files();
      _journal.add(whole_table, {"-", hash_of_table(), "-"}, true,
                   join(std::vector(own.begin(), own.end()), "\n"));
    }
    return {};
  }

 private:
  std::set<std::string> files() const {
    std::set<std::string> all;
    for (const Source& source : _sources) all.insert(fs::absolute(source.file).lexically_normal());
    return all;
  }

  /// It is opened as no input is, since no output may replace one.
  std::string hash_of_table() const {
    const auto file = std::make_shared<const File>(File::open(_path, O_RDONLY));
    return checksum_of(FilePart{.file = file, .bytes = file->size(), .name = _path}).xxh3;
  }

  void refuse_to_lose_rows() {
    const std::vector<Journal::Entry>& versions = _journal.history(whole_table);
    std::error_code ignored;
    if (versions.empty() || !fs::exists(_path, ignored)) return;
    const std::string name = printable(_path.native());
    if (hash_of_table() != versions.back().source.content) {
      throw InputError(name +
                       " was edited since zoo wrote it, and going on would undo that. Move it away first.");
    }
    if (_earlier != Earlier::Resume) return;
    const std::set<std::string> named = files();
    for (const std::string& file : split(_journal.text_of(versions.back()), '\n')) {
      if (named.contains(file) || !fs::exists(file, ignored)) continue;
      throw InputError(cat("--resume: ", name, " has rows of ", printable(file),
                           ", which this command does not read. ",
                           "Give all the inputs, or write another table."));
    }
  }

  std::string name_of(std::size_t source) const {
    return cat(_sources[source].file.native(), '\n', _sources[source].detail);
  }

  std::span<const Source> _sources;
  const Framing& _framing;
  Earlier _earlier;
  fs::path _path;
  AtomicFile _table;
  fs::path _journal_path;
  Journal _journal;
  bool _is_journal_needed;
  std::map<std::size_t, Journal::Entry> _entries;  // By source.
};

}  // namespace

std::unique_ptr<SourceOutput> open_source_table(const SourceRequest& request, std::span<const Source> sources,
                                                const Framing& framing) {
  return std::make_unique<SourceTable>(request, sources, framing);
}

}  // namespace zoo
