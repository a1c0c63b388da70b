#pragma once

#include <string>

namespace zoo::oci {

/// All empty for a user who has not logged in.
struct Credentials {
  std::string user;
  std::string password;
  std::string identity_token;  ///< An OAuth refresh token, in place of the other two.

  bool empty() const { return user.empty() && identity_token.empty(); }
  /// The value of an Authorization header.
  std::string basic() const;
};

/// What `docker login` stored for the host: in $DOCKER_CONFIG/config.json or ~/.docker/config.json, or with
/// the helper program that this file names.
Credentials docker_credentials(const std::string& host);

}  // namespace zoo::oci
