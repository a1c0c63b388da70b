#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "models/speech/ctc.h"
#include "models/speech/token_times.h"

namespace zoo::speech {

std::vector<TimedToken> align_by_ctc(const at::Tensor& frames, std::span<const search::Token> tokens,
                                     search::Token blank) {
  TORCH_CHECK(ctc_frames_needed(tokens) <= frames.size(0), "there are too few frames for these tokens");
  const at::Tensor plain = frames.to(at::kCPU, at::kFloat);
  const auto scores = plain.accessor<float, 2>();
  // Odd states are the tokens, and even ones the blanks around them.
  const std::int64_t states = (2 * std::ssize(tokens)) + 1;
  const auto label = [&](std::int64_t state) { return state % 2 == 0 ? blank : tokens[state / 2]; };

  // For each frame and state: by how many states the best path advanced to get there.
  const at::Tensor all_advances = at::zeros({plain.size(0), states}, at::kByte);
  auto advances = all_advances.accessor<std::uint8_t, 2>();
  std::vector<double> best(states, -HUGE_VAL);
  best[0] = 0;
  for (std::int64_t frame = 0; frame < plain.size(0); ++frame) {
    for (std::int64_t state = states - 1; state >= 0; --state) {
      std::uint8_t& advance = advances[frame][state];
      if (state >= 1 && best[state - 1] > best[state]) advance = 1;
      if (state >= 2 && label(state) != label(state - 2) && best[state - 2] > best[state - advance]) {
        advance = 2;
      }
      best[state] = best[state - advance] + scores[frame][label(state)];
    }
  }

  std::vector<TimedToken> timed(tokens.size());
  std::int64_t state = states > 1 && best[states - 2] > best[states - 1] ? states - 2 : states - 1;
  for (std::int64_t frame = plain.size(0) - 1; frame >= 0; state -= advances[frame--][state]) {
    if (state % 2 == 0) continue;
    TimedToken& token = timed[state / 2];
    token = {frame, std::max(token.end, frame + 1),
             std::max(token.probability, std::exp(scores[frame][label(state)]))};
  }
  return timed;
}

}  // namespace zoo::speech
