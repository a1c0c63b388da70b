#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/base/json.h"

namespace zoo {

/// Bytes that are known by their hash.
struct Blob {
  static Blob of(std::string_view content);

  std::string digest;  ///< "sha256:..."
  std::uint64_t bytes = 0;

  bool operator==(const Blob&) const = default;
};

/// A model as an OCI artefact: an image manifest with a layer for each file of the checkpoint. The digest of
/// its text is the model's, in the store and in any registry.
struct Artifact {
  static constexpr const char* media_type = "application/vnd.oci.image.manifest.v1+json";
  static constexpr const char* artifact_type = "application/vnd.modelzoo.model.v1";
  static constexpr std::size_t max_text_bytes = std::size_t{4} << 20U;
  /// The content of the configuration blob, which an artefact must have and this one has no use for.
  static constexpr std::string_view config = "{}";

  /// Throws an InputError about `name` unless the text describes a model.
  static Artifact parse(std::string_view text, const std::string& name);
  std::string text() const;

  std::map<std::string, Blob> files;
};

/// OCI's descriptor.
Json describe_blob(const Blob& blob, const char* media_type);
/// Throws Json::exception or an InputError if it is none.
Blob parse_blob(const Json& descriptor);

}  // namespace zoo
