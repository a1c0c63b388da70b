#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

namespace zoo::variant {

/// The reference with one stretch replaced, for each path of the reads' de Bruijn graph that leaves it at a
/// word of `k` bases that it has only once, and comes back at another. A path that comes back before it left
/// spells a tandem duplication. A fork needs `min_reads`. The reference has a few thousand bases at most.
std::set<std::string> find_detours(std::string_view reference, std::span<const std::string_view> reads,
                                   std::size_t k, int min_reads);

}  // namespace zoo::variant
