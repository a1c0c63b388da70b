#include "models/ops/int8_matrix.h"

#include <ATen/ATen.h>

#include <array>
#include <cstring>

namespace zoo::ops {
namespace {

using kernels::strip_width;

/// Their sums stay in the first cache until they become floats.
constexpr kernels::Index rows_at_once = 48;
constexpr kernels::Index scale_bytes = sizeof(float);

const float* data_unless_empty(const std::vector<float>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

Int8Matrix::Int8Matrix(Index outputs, Index inputs, std::vector<float> balance,
                       const kernels::Int8Kernel& kernel)
    : _kernel(kernel),
      _outputs(outputs),
      _inputs(inputs),
      _depth(kernels::round_up(inputs, strip_width)),
      _balance(std::move(balance)),
      _scales(strips() * strip_width),
      _bias(_scales.size()),
      _panels(at::empty({std::ssize(_scales), _depth}, at::kChar)) {
  if (!_balance.empty()) _balance.resize(_depth, 1);
  for (const float factor : _balance) _inverse_balance.push_back(1 / factor);
}

void Int8Matrix::set_row(Index output, const float* weights, float bias) {
  static thread_local std::vector<std::int8_t> room;
  room.resize(_depth);
  const std::int8_t* rounded = room.data();
  _scales[output] = _kernels.quantise(weights, data_unless_empty(_inverse_balance), _inputs,
                                      kernels::weight_limits, room.data()) /
                    static_cast<float>(kernels::rotation_block(_depth));
  _bias[output] = bias;
  const Index width = _kernel.panel_width;
  const std::uint32_t offsets = _kernel.b_offset * 0x01010101U;
  std::int8_t* column = static_cast<std::int8_t*>(_panels.data_ptr()) + (output / width * width * _depth) +
                        (4 * (output % width));
  for (Index k = 0, depth = _depth; k < depth; k += 4) {
    std::uint32_t four = 0;
    std::memcpy(&four, rounded + k, sizeof four);
    four ^= offsets;
    std::memcpy(column + (k * width), &four, sizeof four);
  }
}

// A row holds its bytes, then the kernel's notes, and its scale at the very end.
kernels::Index Int8Matrix::row_bytes() const {
  return kernels::round_up(_depth + (_depth / 8) + scale_bytes, 64);
}

void Int8Matrix::quantise(const float* x, std::int8_t* row, float gain) const {
  const float scale =
      gain * _kernels.quantise(x, data_unless_empty(_balance), _inputs, kernels::input_limits, row);
  std::memcpy(row + row_bytes() - scale_bytes, &scale, scale_bytes);
  if (_kernel.note_offsets != nullptr) _kernel.note_offsets(row, _depth);
}

void Int8Matrix::multiply(const std::int8_t* x, Index rows, const Int8Output& output, Index first_strip,
                          Index end_strip) const {
  alignas(64) std::array<std::int32_t, rows_at_once * strip_width> sums;
  const Index stride = row_bytes();
  const auto* panels = static_cast<const std::int8_t*>(_panels.const_data_ptr());
  const Index end = std::min(end_strip, strips()) * strip_width;
  for (Index column = first_strip * strip_width; column < end; column += strip_width) {
    for (Index row = 0; row < rows; row += rows_at_once) {
      const Index count = std::min(rows_at_once, rows - row);
      const std::int8_t* a = x + (row * stride);
      _kernel.multiply({count, _depth, a, stride, panels + (column * _depth), sums.data(),
                        output.out.view().from(row, column)});
      _kernels.dequantise(
          {.rows = count,
           .columns = std::min(strip_width, _outputs - column),
           .sums = sums.data(),
           .row_scales = {reinterpret_cast<const float*>(a + stride - scale_bytes), stride / scale_bytes},
           .column_scales = &_scales[column],
           .bias = &_bias[column],
           .activation = output.activation,
           .residual = output.residual.data == nullptr ? output.residual : output.residual.from(row, column),
           .out = output.out[row] + column,
           .out_stride = output.out.stride});
    }
  }
  if (_kernel.release != nullptr) _kernel.release();
}

}  // namespace zoo::ops
