#include "core/store/artifact.h"

#include "core/checkpoint/checkpoint.h"
#include "core/io/digest.h"
#include "core/io/shallow_json.h"
#include "core/store/name.h"
#include "core/store/parcel.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr const char* title = "org.opencontainers.image.title";
constexpr const char* file_type = "application/vnd.modelzoo.file.v1";

}  // namespace

Blob Blob::of(std::string_view content) {
  Hasher hasher;
  hasher.add(content);
  return {"sha256:" + hasher.result(), content.size()};
}

Json describe_blob(const Blob& blob, const char* media_type) {
  return {{"mediaType", media_type}, {"digest", blob.digest}, {"size", blob.bytes}};
}

Blob parse_blob(const Json& descriptor) {
  Blob blob{descriptor.at("digest"), descriptor.at("size")};
  if (!is_digest(blob.digest)) throw InputError(quote(blob.digest) + " is no SHA-256 digest.");
  return blob;
}

Artifact Artifact::parse(std::string_view text, const std::string& name) {
  try {
    const Json json = parse_shallow_json(text);
    if (json.value("artifactType", "") != artifact_type) {
      throw InputError("it is a container image or another tool's artefact.");
    }
    Artifact artifact;
    for (const Json& layer : json.at("layers")) {
      const std::string file = layer.at("annotations").at(title);
      if (!is_plain_name(file)) throw InputError(cat("the name ", quote(file), " leads out of it."));
      if (!artifact.files.emplace(file, parse_blob(layer)).second) {
        throw InputError(cat("it holds ", quote(file), " twice."));
      }
      if (artifact.files.size() > Parcel::max_files) throw InputError("it holds too many files.");
    }
    return artifact;
  } catch (const Json::exception&) {
    throw InputError(name + " is no model of zoo's: its OCI manifest cannot be read.");
  } catch (const InputError& error) {
    throw InputError(cat(name, " is no model of zoo's: ", error.what()));
  }
}

std::string Artifact::text() const {
  Json layers = Json::array();
  for (const auto& [name, blob] : files) {
    layers.emplace_back(describe_blob(blob, file_type))["annotations"] = {{title, name}};
  }
  return to_text({{"schemaVersion", 2},
                  {"mediaType", media_type},
                  {"artifactType", artifact_type},
                  {"config", describe_blob(Blob::of(config), "application/vnd.oci.empty.v1+json")},
                  {"layers", layers}});
}

}  // namespace zoo
