#include "models/search/forced_steps.h"

#include <algorithm>
#include <utility>

namespace zoo::search {

std::vector<std::vector<float>> forced_steps(StepModel& model, std::span<const std::vector<Token>> targets,
                                             Token start, std::int64_t batch_size) {
  std::vector<std::vector<float>> results(targets.size());
  for (std::int64_t first = 0; first < std::ssize(targets); first += batch_size) {
    const std::int64_t end = std::min<std::int64_t>(first + batch_size, std::ssize(targets));
    model.admit(first, end);
    std::vector<Row> rows;
    for (std::int64_t input = first; input < end; ++input) rows.push_back({input, Row::none, start});
    for (std::size_t length = 0; !rows.empty(); ++length) {
      std::vector<Token> tokens(rows.size());
      std::ranges::transform(rows, tokens.begin(),
                             [&](const Row& row) { return targets[row.input][length]; });
      const Step step = model.step(rows, false);
      const at::Tensor all = step.is_final ? step.scores : step.scores.log_softmax(1, at::kFloat);
      const at::Tensor chosen =
          all.gather(1, at::tensor(tokens).to(all.device()).unsqueeze(1)).to(at::kCPU, at::kFloat);
      std::vector<Row> next;
      for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
        const std::int64_t input = rows[row].input;
        results[input].push_back(chosen.const_data_ptr<float>()[row]);
        if (length + 1 < targets[input].size()) next.push_back({input, row, tokens[row]});
      }
      rows = std::move(next);
    }
  }
  return results;
}

}  // namespace zoo::search
