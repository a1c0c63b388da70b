#include <algorithm>
#include <map>
#include <system_error>
#include <utility>

#include "core/io/atomic.h"
#include "core/predict/source_output.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// The rows wait in the journal, so that the table appears whole.
class SourceTable : public SourceOutput {
 public:
  SourceTable(const SourceRequest& request, std::span<const Source> sources, const Framing& framing)
      : _sources(sources),
        _framing(framing),
        _earlier(request.earlier),
        _table(request.output),
        _journal_path(request.output.parent_path() /
                      cat('.', request.output.filename().native(), ".zoo-journal")),
        _journal(_journal_path, request.recipe, Journal::Texts::Kept),
        _is_journal_needed(_journal.file().size() > 0) {
    inherit_permissions(_journal.file(), request.output);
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
    return {};
  }

 private:
  std::string name_of(std::size_t source) const {
    return cat(_sources[source].file.native(), '\n', _sources[source].detail);
  }

  std::span<const Source> _sources;
  const Framing& _framing;
  Earlier _earlier;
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
