#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace zoo {

/// [HOST/]PATH[:TAG][@sha256:...], spelt as the names of container images are.
struct ModelName {
  /// Nothing if the text is no such name.
  static std::optional<ModelName> match(std::string_view text);
  /// Throws an InputError that says what a name may hold.
  static ModelName parse(std::string_view text);

  /// Without the tag and the digest.
  std::string repository() const { return host.empty() ? path : host + '/' + path; }
  std::string text() const;

  std::string host;  ///< With its port. Empty unless the first part has a dot or a port, or is "localhost".
  std::string path;
  std::string tag;     ///< "latest" if the text has neither a tag nor a digest.
  std::string digest;  ///< It may be empty, or only the start of one.
};

/// Whether it is "sha256:" and 64 digits, and so safe as the name of a file.
bool is_digest(std::string_view text);

}  // namespace zoo
