#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace zoo::asr {

/// The places of one word in a given text and in what was heard.
struct Match {
  std::int32_t given = 0;
  std::int32_t heard = 0;
};

/// Equal words, in the order of both texts. Either may lack passages of any length. A word that has no other
/// match near it is left out, as chance. Time and memory grow little faster than the texts.
std::vector<Match> match_words(std::span<const std::uint32_t> given, std::span<const std::uint32_t> heard);

}  // namespace zoo::asr
