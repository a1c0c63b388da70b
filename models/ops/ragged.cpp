#include "models/ops/ragged.h"

#include <span>

#include "zoo/device.h"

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

Ragged Ragged::on_device(const at::Tensor& bounds, const at::Tensor& positions, std::int64_t longest) {
  Ragged sequences;
  sequences._rows = positions.size(0);
  sequences._longest = longest;
  *sequences._indices = {{{Index::Bounds, bounds.device().type()}, bounds},
                         {{Index::Positions, positions.device().type()}, positions}};
  return sequences;
}

void Ragged::add(Span span) {
  if (_indices.use_count() != 1 || !_indices->empty()) _indices = std::make_shared<Indices>();
  _is_dense = _is_dense && span.begin == rows();
  _longest = std::max(_longest, span.size);
  _rows = span.begin + span.size;
  _spans.push_back(span);
}

std::vector<std::int64_t> Ragged::lengths() const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(_spans.size());
  for (const Span& span : _spans) sizes.push_back(span.size);
  return sizes;
}

at::Tensor Ragged::pad(const at::Tensor& packed) const {
  at::DimVector shape{std::ssize(_spans), _longest};
  shape.resize(packed.dim() + 1, 1);
  const at::Tensor padded = packed.index_select(0, index(Index::RowsToPad, packed.device()));
  return at::where(is_real(packed.device()).view(shape), padded.unflatten(0, {shape[0], shape[1]}), 0);
}

at::Tensor Ragged::unpad(const at::Tensor& padded) const {
  return padded.flatten(0, 1).index_select(0, index(Index::PlacesToUnpad, padded.device()));
}

at::Tensor Ragged::reverse(const at::Tensor& packed) const {
  return packed.index_select(0, index(Index::Reversed, packed.device()));
}

at::Tensor Ragged::index(Index which, at::Device device) const {
  at::Tensor& made = (*_indices)[{which, device.type()}];
  if (!made.defined()) made = to_device(make_index(which), device);
  return made;
}

at::Tensor Ragged::make_index(Index which) const {
  TORCH_CHECK(!_spans.empty() || _rows == 0, "the host does not know these sequences");
  std::vector<std::int64_t> values;
  if (which == Index::Bounds) {
    for (const Span& span : _spans) values.push_back(span.begin);
    values.push_back(rows());
    return at::tensor(values).to(at::kInt);
  }
  if (which == Index::IsReal) return at::arange(_longest) < at::tensor(lengths()).unsqueeze(1);

  for (std::int64_t sequence = 0; sequence < std::ssize(_spans); ++sequence) {
    const auto [begin, size] = _spans[sequence];
    for (std::int64_t i = 0; i < (which == Index::RowsToPad ? _longest : size); ++i) {
      switch (which) {
        case Index::Owners:
          values.push_back(sequence);
          break;
        case Index::Reaches:
          values.insert(values.end(), {begin, size, i});
          break;
        case Index::PlacesToUnpad:
          values.push_back((sequence * _longest) + i);
          break;
        case Index::Reversed:
          values.push_back(begin + size - 1 - i);
          break;
        case Index::RowsToPad:
          values.push_back(size == 0 ? 0 : begin + (i % size));
          break;
        default:
          values.push_back(i);
      }
    }
  }
  return which == Index::Reaches ? at::tensor(values).view({-1, 3}) : at::tensor(values);
}

}  // namespace zoo::ops
