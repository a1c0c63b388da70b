#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/import/transfer.h"

namespace zoo {

/// What the hub says of a file.
struct RemoteFile {
  std::string address;
  HttpAnswer answer;
  std::string commit;       ///< This and the hash are lower-case hexadecimal, or empty.
  std::string hash;         ///< SHA-256 of the content, or git's SHA-1 of it.
  std::uint64_t bytes = 0;  ///< 0 if it does not say.

  bool is_found() const {
    return answer.status >= 200 && answer.status < 400 && !commit.empty() && !hash.empty();
  }
};

/// With `retries`, it backs off and asks again while the failure may pass.
RemoteFile look_up(const std::string& address, bool retries = true);

/// Goes on from what an earlier attempt left beside `target`, which appears only once its hash is right.
void download(const RemoteFile& remote, const std::filesystem::path& target, const std::string& label);

}  // namespace zoo
