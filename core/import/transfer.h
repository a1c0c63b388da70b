#pragma once

#include "core/import/http.h"

namespace zoo {

/// Follows a redirect within the address's own origin, unless the hub describes the file in it.
HttpAnswer hub_head(const std::string& address);

/// Asks for the bytes from `first` on. It follows any redirect, and keeps the token from other origins.
HttpAnswer hub_get(const std::string& address, std::uint64_t first, const BodySink& sink);

}  // namespace zoo
