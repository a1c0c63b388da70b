#include "plugins/nmt/translation.h"

#include <algorithm>

#include "plugins/nmt/segments.h"

namespace zoo::nmt {

void Translation::append(const Translation& next, bool is_attached) {
  while (candidates.size() < next.candidates.size()) candidates.push_back(candidates.back());
  for (std::size_t rank = 0; rank < candidates.size(); ++rank) {
    auto& [text, score, tokens] = candidates[rank];
    const Candidate& more = next.candidates[std::min(rank, next.candidates.size() - 1)];
    if (!is_attached && needs_blank(text, more.text)) text += ' ';
    text += more.text;
    score += more.score;
    tokens.insert(tokens.end(), more.tokens.begin(), more.tokens.end());
  }
  flags.insert(next.flags.begin(), next.flags.end());
  if (next.quality && (!quality || next.quality < quality)) quality = next.quality;
}

}  // namespace zoo::nmt
