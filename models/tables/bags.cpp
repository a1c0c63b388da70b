#include "models/tables/bags.h"

#include <ATen/ATen.h>
#include <torch/autograd.h>

namespace zoo::tables {
namespace {

/// Calls `visit` with the row, the entry and the weight of each slot that is in use.
template <typename Visit>
void for_each_slot(const at::Tensor& entries, const at::Tensor& weights, const Visit& visit) {
  const auto* entry = entries.const_data_ptr<std::int64_t>();
  const auto* weight = weights.const_data_ptr<float>();
  const std::int64_t slots = entries.size(1);
  for (std::int64_t row = 0, rows = entries.size(0); row < rows; ++row) {
    for (std::int64_t slot = 0; slot < slots; ++slot, ++entry, ++weight) {
      if (*weight != 0) visit(row, *entry, *weight);
    }
  }
}

struct SumOfEntries : torch::autograd::Function<SumOfEntries> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& table,
                            const at::Tensor& entries, const at::Tensor& weights) {
    const std::int64_t count = table.size(0);
    const std::int64_t width = table.size(1);
    at::Tensor sums = at::zeros({entries.size(0), width}, table.options());
    const auto* in = table.const_data_ptr<float>();
    auto* out = sums.data_ptr<float>();
    for_each_slot(entries, weights, [&](std::int64_t row, std::int64_t entry, float weight) {
      TORCH_CHECK(entry >= 0 && entry < count, "a table has no entry ", entry);
      for (std::int64_t i = 0; i < width; ++i) out[(row * width) + i] += weight * in[(entry * width) + i];
    });
    context->save_for_backward({table, entries, weights});
    return sums;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& output_gradients) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = output_gradients[0].contiguous();
    const at::Tensor sums = at::zeros_like(saved[0]);
    const std::int64_t width = sums.size(1);
    const auto* in = gradient.const_data_ptr<float>();
    auto* out = sums.data_ptr<float>();
    for_each_slot(saved[1], saved[2], [&](std::int64_t row, std::int64_t entry, float weight) {
      for (std::int64_t i = 0; i < width; ++i) out[(entry * width) + i] += weight * in[(row * width) + i];
    });
    return {sums, {}, {}};
  }
};

/// Adam moves a rare n-gram's weights much further for each example than a common one's, and so learns noise.
/// The root of the frequency undoes that, up to a hundred times that of the rarest.
at::Tensor gains_of(const at::Tensor& rarities) {
  return (((rarities.max() - rarities) / 2).exp() / 10).clamp_max(1);
}

}  // namespace

at::Tensor sum_of_entries(const at::Tensor& table, const at::Tensor& entries, const at::Tensor& weights) {
  if (table.is_cpu() && table.scalar_type() == at::kFloat) {
    return SumOfEntries::apply(table, entries.contiguous(), weights.to(at::kFloat).contiguous());
  }
  const at::Tensor found = table.index_select(0, entries.flatten()).unflatten(0, entries.sizes());
  return (found * weights.unsqueeze(2)).sum(1);
}

NgramBag::NgramBag(const std::vector<float>& rarities, std::int64_t width)
    : _rarities(at::cat({at::zeros(1), at::tensor(rarities)})),
      _gains(gains_of(_rarities.on(at::kCPU))),
      _table(register_parameter("table", at::zeros({std::ssize(rarities) + 1, width}))) {}

at::Tensor NgramBag::operator()(const at::Tensor& codes) const {
  const at::Tensor entries = codes.detach().to(at::kLong, false, false, at::MemoryFormat::Contiguous);
  const auto look_up = [&](const ops::Constant& values) {
    return values.on(codes.device()).index_select(0, entries.flatten()).view(entries.sizes());
  };
  const at::Tensor rarities = look_up(_rarities);
  return sum_of_entries(_table, entries,
                        rarities * look_up(_gains) * (rarities.square().sum(1, true) + 1e-12).rsqrt());
}

}  // namespace zoo::tables
