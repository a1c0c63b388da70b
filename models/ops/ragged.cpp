#include "models/ops/ragged.h"

#include <numeric>
#include <span>

namespace zoo::ops {

Ragged::Ragged(const std::vector<std::int64_t>& lengths) {
  for (const std::int64_t length : lengths) append(length);
}

Ragged::Ragged(const at::Tensor& lengths) {
  const at::Tensor plain = lengths.cpu().contiguous();
  for (const std::int64_t length : std::span(plain.const_data_ptr<std::int64_t>(), plain.numel())) {
    append(length);
  }
}

void Ragged::add(Span span) {
  _spans.push_back(span);
  _longest = std::max(_longest, span.size);
}

at::Tensor Ragged::positions() const {
  std::vector<std::int64_t> positions;
  for (const Span& span : _spans) {
    for (std::int64_t i = 0; i < span.size; ++i) positions.push_back(i);
  }
  return at::tensor(positions);
}

at::Tensor Ragged::padded_rows() const {
  at::Tensor rows = at::full({std::ssize(_spans), _longest}, -1, at::kLong);
  std::int64_t* row = rows.data_ptr<std::int64_t>();
  for (const Span& span : _spans) {
    std::iota(row, row + span.size, span.begin);
    row += _longest;
  }
  return rows;
}

}  // namespace zoo::ops
