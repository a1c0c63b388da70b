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

at::Tensor Ragged::pad(const at::Tensor& packed) const {
  const at::Tensor rows = padded_rows();
  const at::Tensor with_zeros = at::cat({at::zeros_like(packed.narrow(0, 0, 1)), packed});
  return with_zeros.index_select(0, (rows.flatten() + 1).to(packed.device())).unflatten(0, rows.sizes());
}

at::Tensor Ragged::unpad(const at::Tensor& padded) const {
  return padded.flatten(0, 1).index_select(
      0, padded_rows().flatten().ge(0).nonzero().squeeze(1).to(padded.device()));
}

std::vector<std::int64_t> Ragged::lengths() const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(_spans.size());
  for (const Span& span : _spans) sizes.push_back(span.size);
  return sizes;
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
