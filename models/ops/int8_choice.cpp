#include "models/ops/int8_choice.h"

#include <ATen/native/CPUBlas.h>

#include "models/ops/fused.h"
#include "models/ops/int8_matrix.h"
#include "zoo/kernels.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::ops {
namespace {

void multiply_with_amx(const kernels::Int8Strip& strip) {
  at::native::cpublas::brgemm(strip.rows, kernels::strip_width, strip.depth, strip.a_stride,
                              kernels::strip_width, kernels::strip_width, /*add_C=*/false, strip.a, strip.b,
                              strip.sums);
}

/// A product with whole and partial tiles of every kernel. It leaves libtorch's random numbers alone.
std::vector<float> trial_product(const kernels::Int8Kernel& kernel) {
  constexpr kernels::Index rows = 53;
  constexpr kernels::Index inputs = 190;
  constexpr kernels::Index outputs = 70;
  Random random{1};
  std::vector<float> values(inputs);
  const auto draw = [&] {
    for (float& value : values) value = static_cast<float>(random.normal());
    return values.data();
  };
  Int8Matrix matrix(outputs, inputs, {}, kernel);
  for (kernels::Index output = 0; output < outputs; ++output) matrix.set_row(output, draw());
  std::vector<std::int8_t> bytes(rows * matrix.row_bytes());
  for (kernels::Index row = 0; row < rows; ++row) matrix.quantise(draw(), &bytes[row * matrix.row_bytes()]);
  std::vector<float> product(rows * outputs);
  matrix.multiply(bytes.data(), rows, {.out = {product.data(), outputs}});
  return product;
}

}  // namespace

std::vector<kernels::Int8Kernel> int8_kernels() {
  std::vector<kernels::Int8Kernel> found = kernels::native_int8_kernels();
  if (at::native::cpublas::could_pack(at::kChar)) {
    found.insert(found.begin(), {.name = "AMX", .multiply = multiply_with_amx, .release = [] {
                                   at::native::cpublas::brgemm_release();
                                 }});
  }
  return found;
}

kernels::Int8Kernel first_sound_kernel(const std::vector<kernels::Int8Kernel>& candidates) {
  const std::vector<float> expected = trial_product(candidates.back());
  for (const kernels::Int8Kernel& kernel : candidates) {
    const auto agrees = [&] { return trial_product(kernel) == expected; };
    if (passes_trial(cat("int8 with ", kernel.name), "a slower kernel", agrees)) return kernel;
  }
  return candidates.back();
}

const kernels::Int8Kernel& best_int8_kernel() {
  static const kernels::Int8Kernel best = first_sound_kernel(int8_kernels());
  return best;
}

}  // namespace zoo::ops
