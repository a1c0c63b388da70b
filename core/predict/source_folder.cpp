#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "core/base/format.h"
#include "core/io/checksum.h"
#include "core/predict/source_names.h"
#include "core/predict/source_output.h"
#include "zoo/atomic_file.h"
#include "zoo/error.h"
#include "zoo/sources_format.h"
#include "zoo/text.h"

namespace zoo {
namespace {

std::vector<std::string> names_for_pattern(const fs::path& pattern, std::span<const Source> sources,
                                           const Inputs& inputs) {
  if (pattern.extension() == sources_format) {
    return names_for_pattern(pattern.parent_path() / "*", sources, inputs);
  }
  if (std::ranges::count(pattern.native(), '*') > 1 || pattern.extension() == ".gz") {
    throw InputError(cat("-o ", printable(pattern.native()),
                         ": expected a folder, one * and an ending other than .gz, as in 'subs/*.srt'."));
  }
  std::vector<std::string> names = mirrored_names(sources, inputs);
  for (std::string& name : names) name += pattern.filename().native().substr(1);
  return names;
}

fs::path made_output_folder(const fs::path& pattern) {
  fs::path folder = pattern.has_parent_path() ? pattern.parent_path() : ".";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError(cat("cannot write in ", printable(folder.native()), ": ",
                         error ? error.message() : "it is not writable", '.'));
  }
  return folder;
}

class SourceFolder : public SourceOutput {
 public:
  SourceFolder(const SourceRequest& request, std::span<const Source> sources, const Inputs& inputs,
               const Framing& framing)
      : _sources(sources),
        _framing(framing),
        _names(names_for_pattern(request.output, sources, inputs)),
        _folder(made_output_folder(request.output)),
        _journal(_folder / ".zoo-journal", request.recipe, Journal::Texts::Hashed) {}

  Journal& journal() override { return _journal; }
  fs::path file_of(std::size_t source) const override { return _folder / _names[source]; }

  SourceState state_of(std::size_t source) override {
    const fs::path file = file_of(source);
    if (std::error_code ignored; !fs::exists(file, ignored)) return SourceState::New;
    if (!fs::is_regular_file(file) || access(file.c_str(), R_OK) != 0) return SourceState::InTheWay;
    const Checksum found = checksum_of(file);
    const std::vector<Journal::Entry>& history = _journal.history(_names[source]);
    const auto own = std::ranges::find(history.rbegin(), history.rend(), found.xxh3, &Journal::Entry::text);
    if (own != history.rend()) return _journal.state_of(*own, _sources[source]);
    if (found.bytes == 0) return SourceState::New;
    const bool was_finished =
        !history.empty() && _journal.state_of(history.back(), _sources[source]) == SourceState::Finished;
    return was_finished ? SourceState::Edited : SourceState::InTheWay;
  }

  void put(std::size_t source, const Journal::Fingerprint& fingerprint, SourcePredictor::Outcome outcome,
           std::string_view rows) override {
    if (outcome == SourcePredictor::Outcome::Unreadable) return;
    const fs::path path = file_of(source);
    const std::string text = cat(_framing.head(), rows, _framing.tail());
    try {
      fs::create_directories(path.parent_path());
      AtomicFile file(path, /*is_compressed=*/false);
      file.stream() << text;
      // First, so that no file of zoo's is ever unknown to the journal.
      _journal.add(_names[source], fingerprint, outcome == SourcePredictor::Outcome::Whole, text);
      file.commit();
    } catch (const InputError& error) {
      _unwritten.emplace_back(error.what());
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_space_on_device) throw;
      _unwritten.push_back(cat("cannot write ", printable(path.native()), ": ", error.code().message(), '.'));
    }
  }

  std::vector<std::string> finish() override { return _unwritten; }

 private:
  std::span<const Source> _sources;
  const Framing& _framing;
  std::vector<std::string> _names;
  fs::path _folder;
  Journal _journal;
  std::vector<std::string> _unwritten;
};

}  // namespace

bool is_output_pattern(const fs::path& output) {
  return output.filename().native().starts_with('*');
}

std::unique_ptr<SourceOutput> open_source_folder(const SourceRequest& request,
                                                 std::span<const Source> sources, const Inputs& inputs,
                                                 const Framing& framing) {
  return std::make_unique<SourceFolder>(request, sources, inputs, framing);
}

}  // namespace zoo
