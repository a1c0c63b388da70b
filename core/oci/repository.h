#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/import/http.h"
#include "core/oci/credentials.h"
#include "core/store/name.h"

namespace zoo::oci {

/// One repository of a registry that follows the OCI distribution specification. It logs in when it is asked
/// to.
class Repository {
 public:
  enum class Access : std::uint8_t { Pull, Push };

  /// TLS is left out only with `is_plain`, or on loopback if the registry has none.
  Repository(ModelName name, Access access, bool is_plain);

  const ModelName& name() const { return _name; }
  /// `path` is "blobs/DIGEST" or the like.
  std::string address_of(const std::string& path) const;
  /// Lets later requests read from another repository of the registry too.
  void add_source(const std::string& path);

  HttpAnswer send_once(HttpRequest request);
  /// Backs off and asks again while the failure may pass.
  HttpAnswer send(const HttpRequest& request);

  /// The text of the manifest that the name stands for, checked against its digest. Nothing if there is none.
  std::optional<std::string> find_manifest();

  /// Throws the answer as an error of `action`, such as "send model.safetensors".
  [[noreturn]] void fail(const std::string& action, const HttpAnswer& answer) const;

 private:
  /// Meets the challenge in a 401. False if there is nothing to try.
  bool log_in(const HttpAnswer& refusal);
  std::string fetch_token(const std::string& challenge);

  ModelName _name;
  std::string _origin;
  std::string _path;
  std::set<std::string> _scopes;
  std::optional<Credentials> _credentials;  // Once they were needed.
  std::string _authorization;
};

}  // namespace zoo::oci
