#include "core/oci/pull.h"

#include <utility>

#include "core/base/format.h"
#include "core/oci/partial_blob.h"
#include "core/oci/sightings.h"
#include "zoo/log.h"

namespace zoo::oci {
namespace {

/// One blob's way into a file.
class Download {
 public:
  Download(Repository& repository, std::string name, Blob blob, fs::path path, Traffic& traffic)
      : _repository(repository),
        _name(std::move(name)),
        _blob(std::move(blob)),
        _path(std::move(path)),
        _traffic(traffic) {}

  void run() {
    const std::uint64_t inherited = _partial->size();
    if (inherited > 0) {
      inform("Going on with ", _name, " after ", format_bytes(static_cast<double>(inherited)));
    }
    require_space(_path.parent_path(), _blob.bytes - std::min(inherited, _blob.bytes));
    if (fetch()) return;
    // What a crash left may not be what had arrived.
    if (inherited > 0 && fetch()) return;
    throw std::runtime_error(
        cat(_repository.name().text(), ": ", _name,
            " arrived damaged, since it does not have its digest. Nothing was stored under the name."));
  }

 private:
  /// False if the file then has another digest, and so was emptied.
  bool fetch() {
    for (Backoff backoff(_partial->size()); _partial->size() < _blob.bytes;) {
      const HttpAnswer answer = fetch_rest();
      if (_partial->size() >= _blob.bytes) break;
      backoff.note_progress(_partial->size());
      if (!backoff.wait_after(answer)) _repository.fail("fetch " + _name, answer);
    }
    if (_partial->finish() == _blob.digest) return true;
    start_over();
    return false;
  }

  /// The answer says why the file is not whole, if it is not.
  HttpAnswer fetch_rest() {
    FileProgress progress(_traffic, _name, _partial->size(), _blob.bytes);
    bool is_first = true;
    const auto take = [&](std::string_view bytes, bool is_range) {
      if (std::exchange(is_first, false) && !is_range) start_over();
      if (bytes.size() > _blob.bytes - _partial->size()) {
        start_over();
        throw std::runtime_error(
            cat(_repository.name().text(), ": the registry sends more of ", _name, " than there is."));
      }
      _partial->append(bytes);
      progress.add(bytes.size());
    };
    HttpAnswer answer = _repository.send_once({.address = _repository.address_of("blobs/" + _blob.digest),
                                               .first_byte = _partial->size(),
                                               .sink = take});
    if (answer.is_success()) return {.failure = "it ended early"};
    return answer;
  }

  void start_over() {
    _partial.reset();
    fs::remove(_path);
    _partial = std::make_unique<PartialBlob>(_path);
  }

  Repository& _repository;
  std::string _name;
  Blob _blob;
  fs::path _path;
  Traffic& _traffic;
  std::unique_ptr<PartialBlob> _partial = std::make_unique<PartialBlob>(_path);
};

}  // namespace

Traffic pull(Repository& repository, const Store& store, const ModelName& name, bool may_move,
             const fs::path& cache_dir) {
  const std::string source = repository.name().text();
  const std::optional<std::string> text = repository.find_manifest();
  if (!text) throw InputError(cat("the registry has no ", source, ". Check the name and the tag."));
  const Artifact artifact = Artifact::parse(*text, source);
  const Blob identity = Blob::of(*text);

  const StoreWriter writer(store);
  if (!may_move) writer.require_free(name, identity);
  Traffic traffic{.digest = identity.digest};
  for (const auto& [file, blob] : artifact.files) {
    const fs::path partial = writer.partial_path_of(blob);
    const File lock = wait_for_lock(partial.native() + ".lock");
    const bool is_kept = store.has(blob);
    if (!is_kept) {
      Download(repository, file, blob, partial, traffic).run();
      fs::rename(partial, store.path_of(blob));
    }
    (is_kept ? traffic.kept : traffic.moved).push_back(file);
    note_sighting(cache_dir, repository.name(), blob);
  }
  writer.name(name, *text, may_move);
  return traffic;
}

}  // namespace zoo::oci
