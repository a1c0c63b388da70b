#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct nettle_hash;  // NOLINT(readability-identifier-naming)

namespace zoo {

/// A cryptographic hash of bytes that come in pieces.
class Hasher {
 public:
  enum class Kind : std::uint8_t { Sha1, Sha256 };

  explicit Hasher(Kind kind = Kind::Sha256);

  void add(std::string_view bytes);
  /// In lower-case hexadecimal.
  std::string result() const;

 private:
  const nettle_hash* _kind;
  std::vector<std::uint64_t> _state;
};

}  // namespace zoo
