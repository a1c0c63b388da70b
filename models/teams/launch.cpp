#include "models/teams/launch.h"

#include <ATen/record_function.h>
#include <c10/util/Type.h>

#include "models/teams/back_end_kernels.h"
#include "zoo/kernels.h"

namespace zoo::teams {

void run_on_host(const Kernel& kernel, Index tasks) {
  std::visit(
      [&](const auto& run) {
        for (Index task = 0; task < tasks; ++task) run(LoneThread(), task);
      },
      kernel);
}

void launch(const at::Tensor& on, const Kernel& kernel, Index tasks) {
  if (tasks == 0) return;
  RECORD_USER_SCOPE(
      std::visit([]<typename Chosen>(const Chosen&) { return c10::demangle_type<Chosen>(); }, kernel));
  on.is_cpu() ? run_on_host(kernel, tasks) : kernels_of(on.device())->launch(on.device(), kernel, tasks);
}

at::Tensor in_packs(const at::Tensor& rows) {
  if (!rows.defined()) return rows;
  TORCH_CHECK(rows.size(-1) % pack_size == 0, "rows of ", rows.size(-1), " are no whole packs");
  const bool fits = rows.stride(-1) == 1 && (rows.dim() == 1 || rows.stride(0) % pack_size == 0) &&
                    reinterpret_cast<std::uintptr_t>(rows.const_data_ptr()) % pack_alignment == 0;
  return fits ? rows : rows.clone(at::MemoryFormat::Contiguous);
}

}  // namespace zoo::teams
