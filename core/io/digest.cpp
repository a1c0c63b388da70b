#include "core/io/digest.h"

#include <nettle/base16.h>
#include <nettle/nettle-meta.h>

namespace zoo {

Hasher::Hasher(Kind kind)
    : _kind(kind == Kind::Sha1 ? &nettle_sha1 : &nettle_sha256), _state((_kind->context_size / 8) + 1) {
  _kind->init(_state.data());
}

void Hasher::add(std::string_view bytes) {
  _kind->update(_state.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
}

std::string Hasher::result() const {
  std::vector<std::uint64_t> state = _state;  // Asking for the digest starts it afresh.
  std::vector<std::uint8_t> digest(_kind->digest_size);
  _kind->digest(state.data(), digest.size(), digest.data());
  std::string text(2 * digest.size(), '0');
  base16_encode_update(text.data(), digest.size(), digest.data());
  return text;
}

}  // namespace zoo
