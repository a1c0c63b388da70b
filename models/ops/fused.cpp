#include "models/ops/fused.h"

#include <ATen/autocast_mode.h>

#include "models/ops/bf16_product.h"
#include "zoo/parallel.h"

namespace zoo::ops {
namespace {

using kernels::Index;

/// Less work than this is done before another thread has woken.
constexpr Index products_per_thread = Index{1} << 18U;

/// With fewer rows, a thread would spend its time packing the panels that every other thread packs too.
constexpr Index rows_per_thread = 48;

/// A kernel for one thread, and the layout of the weights that it takes packed.
struct Multiplier {
  void (*multiply)(const kernels::Product& product);
  void (*pack)(kernels::MatrixView b, Index depth, Index columns, float* packed);
  Index panel_width;
  Index packed_depth;
};

Multiplier multiplier_for(Index columns, Index depth) {
  if (suits_bf16(columns, depth)) {
    return {multiply_bf16, pack_bf16, kernels::strip_width, packed_bf16_depth(depth)};
  }
  const kernels::Kernels kernels = kernels::best_kernels();
  return {kernels.multiply, kernels.pack, kernels.panel_width, depth};
}

/// For a small result of a long sum, such as a weight's gradient. Each thread reads the rows that it made
/// itself.
void multiply_by_depth(const Multiplier& multiplier, const kernels::Product& product, std::size_t parts) {
  const Index size = product.rows * product.columns;
  const at::Tensor room = at::empty({static_cast<Index>(parts) - 1, size});
  const kernels::Rows partial = rows_of(room);
  parallel_parts(product.depth, parts, [&](Index index, Index begin, Index end) {
    kernels::Product part = product;
    part.depth = end - begin;
    part.a = product.a.from(0, begin);
    part.b = product.b.from(begin, 0);
    if (index > 0) {
      part = {part.rows, part.columns, part.depth, part.a, part.b, partial[index - 1], part.columns};
    }
    multiplier.multiply(part);
  });
  parallel_parts(size, parts, [&](std::size_t, Index begin, Index end) {
    kernels::best_kernels().add_rows(partial.view().from(0, begin), room.size(0), end - begin,
                                     product.c + begin);
  });
}

}  // namespace

at::ScalarType product_type(const at::Tensor& tensor) {
  const at::DeviceType device = tensor.device().type();
  return at::autocast::is_autocast_enabled(device) ? at::autocast::get_autocast_dtype(device)
                                                   : tensor.scalar_type();
}

at::Tensor pack_transposed(const at::Tensor& weight) {
  const Index outputs = weight.size(0);
  const Multiplier multiplier = multiplier_for(outputs, weight.size(1));
  const Index width = multiplier.panel_width;
  const at::Tensor packed = at::empty({kernels::round_up(outputs, width), multiplier.packed_depth});
  parallel_parts(packed.size(0) / width, part_count(weight.numel(), 1U << 16U),
                 [&](std::size_t, Index begin, Index end) {
                   multiplier.pack(rows_of(weight).view(begin * width).transposed(), weight.size(1),
                                   std::min(end * width, outputs) - (begin * width),
                                   rows_of(packed)[begin * width]);
                 });
  return packed;
}

void multiply(const kernels::Product& product) {
  const Multiplier multiplier = multiplier_for(product.columns, product.depth);
  // Packed weights come from memory, which takes as long as multiplying them by a few rows.
  const Index effort = product.packed_b == nullptr ? product.rows : std::max<Index>(product.rows, 4);
  const std::size_t parts = part_count(effort * product.columns * product.depth, products_per_thread);
  if (parts == 1) {
    multiplier.multiply(product);
    return;
  }
  const Index panels = kernels::parts_of(product.columns, multiplier.panel_width);
  const auto threads = static_cast<Index>(parts);
  const bool sums_over_examples = product.a.column_stride != 1 && product.c_stride == product.columns;
  if (sums_over_examples && product.depth >= threads * product.rows / 2 && product.depth >= threads * 128) {
    multiply_by_depth(multiplier, product, parts);
    return;
  }
  const bool is_wide = product.packed_b != nullptr || product.columns >= 16 * product.rows ||
                       product.rows < threads * rows_per_thread;
  const bool by_columns = is_wide && panels >= threads;
  parallel_parts(by_columns ? panels : product.rows, parts, [&](std::size_t, Index begin, Index end) {
    kernels::Product part = product;
    if (by_columns) {
      const Index first = begin * multiplier.panel_width;
      part.columns = std::min(end * multiplier.panel_width, product.columns) - first;
      part.c += first;
      if (part.bias != nullptr) part.bias += first;
      if (part.packed_b != nullptr) {
        part.packed_b += first * multiplier.packed_depth;
      } else {
        part.b = product.b.from(0, first);
      }
    } else {
      part.rows = end - begin;
      part.a = product.a.from(begin, 0);
      part.c += begin * product.c_stride;
    }
    multiplier.multiply(part);
  });
}

at::Tensor column_sums(kernels::MatrixView matrix, std::int64_t rows, std::int64_t columns) {
  const kernels::Kernels kernels = kernels::best_kernels();
  const std::size_t parts = part_count(rows * columns, 1U << 15U);
  const at::Tensor partial = at::zeros({static_cast<Index>(parts), columns});
  const at::Tensor sums = at::zeros({columns});
  const kernels::Rows partial_rows = rows_of(partial);
  parallel_parts(rows, parts, [&](Index part, Index begin, Index end) {
    kernels.add_rows(matrix.from(begin, 0), end - begin, columns, partial_rows[part]);
  });
  kernels.add_rows(partial_rows.view(), partial.size(0), columns, sums.data_ptr<float>());
  return sums;
}

std::int64_t draw_key() {
  return at::empty({}, at::kLong).random_().item<std::int64_t>();
}

}  // namespace zoo::ops
