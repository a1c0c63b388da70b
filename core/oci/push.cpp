#include "core/oci/push.h"

#include <charconv>

#include "core/oci/sightings.h"
#include "zoo/log.h"

namespace zoo::oci {
namespace {

/// One blob's way into a repository.
class Upload {
 public:
  Upload(Repository& repository, std::string name, FilePart file, Blob blob, Traffic& traffic)
      : _repository(repository),
        _name(std::move(name)),
        _file(std::move(file)),
        _blob(std::move(blob)),
        _traffic(traffic) {}

  /// False if the registry had it, there or in the repository `source`.
  bool run(const std::optional<std::string>& source) {
    if (is_there() || (source && mount(*source))) return false;
    for (Backoff backoff;;) {
      if (_address.empty()) start();
      HttpAnswer answer = _offset < _blob.bytes ? send_rest() : HttpAnswer{.status = 202};
      if (answer.is_success()) answer = finish();
      if (answer.is_success()) return true;
      if (!backoff.wait_after(answer)) _repository.fail("send " + _name, answer);
      if (is_there()) return true;  // Only the answer was lost.
      resume();
      backoff.note_progress(_offset);
    }
  }

 private:
  bool is_there() {
    const HttpAnswer answer =
        _repository.send({.method = "HEAD", .address = _repository.address_of("blobs/" + _blob.digest)});
    if (!answer.is_success() && answer.status != 404) _repository.fail("look for " + _name, answer);
    return answer.is_success();
  }

  /// A registry that cannot starts an upload instead.
  bool mount(const std::string& source) {
    _repository.add_source(source);
    const HttpAnswer answer = _repository.send(
        {.method = "POST",
         .address = with_query(_repository.address_of("blobs/uploads/"),
                               cat(query_field("mount", _blob.digest), '&', query_field("from", source)))});
    if (answer.status == 202) _address = answer.location();
    return answer.status == 201;
  }

  void start() {
    const HttpAnswer answer =
        _repository.send({.method = "POST", .address = _repository.address_of("blobs/uploads/")});
    _address = answer.location();
    _offset = 0;
    if (!answer.is_success() || _address.empty()) _repository.fail("send " + _name, answer);
  }

  /// In one request, since not every registry takes several.
  HttpAnswer send_rest() {
    FileProgress progress(_traffic, _name, _offset, _blob.bytes);
    HttpAnswer answer = _repository.send_once(
        {.method = "PATCH",
         .address = _address,
         .headers = {"Content-Type: application/octet-stream",
                     cat("Content-Range: ", _offset, '-', _blob.bytes - 1)},
         .body = FilePart{_file.file, _file.offset + _offset, _blob.bytes - _offset, _file.name},
         .on_sent = [&](std::size_t bytes) { progress.add(bytes); }});
    if (answer.is_success() && !answer.location().empty()) _address = answer.location();
    return answer;
  }

  HttpAnswer finish() {
    constexpr long seconds_to_verify = 600;
    return _repository.send_once({.method = "PUT",
                                  .address = with_query(_address, query_field("digest", _blob.digest)),
                                  .timeout_seconds = seconds_to_verify});
  }

  /// Asks how much has arrived. If the registry has dropped the upload, the file starts again.
  void resume() {
    const HttpAnswer answer = _repository.send({.address = _address});
    const std::string range = answer.header("range");  // "0-LAST", where "0-0" may also be nothing.
    std::uint64_t last = 0;
    std::from_chars(range.data() + (range.find('-') + 1), range.data() + range.size(), last);
    _offset = last + 1;
    if (!answer.location().empty()) _address = answer.location();
    if (!answer.is_success() || last == 0 || _offset > _blob.bytes) {
      _address.clear();
      _offset = 0;
    }
  }

  Repository& _repository;
  std::string _name;
  FilePart _file;
  Blob _blob;
  Traffic& _traffic;
  std::string _address;  // Of the open upload.
  std::uint64_t _offset = 0;
};

}  // namespace

Traffic push(const Parcel& parcel, Repository& repository, bool may_move, const fs::path& cache_dir) {
  const ModelName& name = repository.name();
  const Artifact artifact = parcel.describe();
  const std::string text = artifact.text();
  Traffic traffic{.digest = Blob::of(text).digest};
  if (!name.digest.empty() && name.digest != traffic.digest) {
    throw InputError(cat("the model's digest is ", traffic.digest, ". Push it to a tag, or to that."));
  }
  const auto require_free = [&] {
    const std::optional<std::string> there = may_move ? std::nullopt : repository.find_manifest();
    if (!there || *there == text) return;
    throw InputError(name.text() +
                     " already names something else. Choose another tag, or add --overwrite to move it.");
  };

  require_free();
  for (const auto& [file, blob] : artifact.files) {
    const bool is_sent = Upload(repository, file, parcel.items.at(file).file, blob, traffic)
                             .run(last_sighting(cache_dir, name, blob));
    (is_sent ? traffic.moved : traffic.kept).push_back(file);
    note_sighting(cache_dir, name, blob);
  }
  Traffic uncounted;
  Upload(repository, "the configuration", FilePart::in_memory(Artifact::config, "config"),
         Blob::of(Artifact::config), uncounted)
      .run(std::nullopt);

  require_free();  // The upload may have taken hours.
  const HttpAnswer answer = repository.send(
      {.method = "PUT",
       .address = repository.address_of("manifests/" + (name.tag.empty() ? name.digest : name.tag)),
       .headers = {cat("Content-Type: ", Artifact::media_type)},
       .body = FilePart::in_memory(text, "the manifest")});
  if (!answer.is_success()) repository.fail("set the tag", answer);
  return traffic;
}

}  // namespace zoo::oci
