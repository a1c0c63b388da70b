#include "models/search/beam_search.h"

namespace zoo::search {

void StepModel::prefill(std::span<const Row> rows, std::span<const Token> more) {
  step(rows, false);
  for (const Token token : more) step(continued(rows, token), false);
}

std::vector<Row> continued(std::span<const Row> rows, Token token) {
  std::vector<Row> next;
  next.reserve(rows.size());
  for (const Row& row : rows) next.push_back({row.input, std::ssize(next), token});
  return next;
}

}  // namespace zoo::search
