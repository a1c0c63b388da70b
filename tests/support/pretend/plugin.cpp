// The back end of `--device pretend`: a device that is as strict as a GPU, and computes on the CPU. It
// refuses tensors that were left behind, counts the times that the host would wait, has a memory of its own,
// and records graphs. Unlike libtorch's meta device it has every operator, and gives real numbers.
//
// ZOO_PRETEND_FREE_MB and ZOO_PRETEND_STEP_KB describe its memory. ZOO_PRETEND_LANES=1 runs kernels in whole
// teams, and ZOO_PRETEND_FAULT breaks its `kernels` or its `graphs`.

#include <ATen/ATen.h>

#include "core/base/environment.h"
#include "core/device/back_ends.h"
#include "models/teams/back_end_kernels.h"
#include "tests/support/pretend/lanes.h"
#include "tests/support/pretend/operators.h"
#include "tests/support/pretend/tape.h"

namespace zoo::testing {
namespace {

std::size_t number_in(const char* variable, std::size_t otherwise) {
  const std::string text = environment({variable});
  return text.empty() ? otherwise : std::stoul(text);
}

void launch_on_host(at::Device /*device*/, const teams::Kernel& kernel, teams::Index tasks) {
  static const auto run = number_in("ZOO_PRETEND_LANES", 0) == 1 ? run_in_lanes : teams::run_on_host;
  static const int lost = environment({"ZOO_PRETEND_FAULT"}) == "kernels" ? 1 : 0;
  if (Tape* tape = Tape::current()) {
    tape->add([=] { run(kernel, tasks - lost); });
  } else {
    run(kernel, tasks - lost);
  }
}

/// As on a recent card.
bool packs(std::int64_t head_size, at::ScalarType type, double dropout) {
  return head_size % 8 == 0 && head_size <= 128 && type != at::kDouble &&
         (dropout == 0 || type != at::kFloat);
}

/// Every query is scored against every key, and the bounds on the device decide which count. Those past the
/// longest do not, as in a kernel that has no tile for them.
at::Tensor attend(const PackedAttention& attention) {
  TORCH_CHECK(attention.longest_queries <= attention.queries.size(0) &&
                  attention.longest_keys <= attention.keys.size(0),
              "the backward pass of libtorch's memory-efficient kernel refuses that");
  const auto owners_and_places = [](const at::Tensor& rows, const at::Tensor& bounds) {
    const at::Tensor numbers = at::arange(rows.size(0), bounds.options());
    const at::Tensor owners = at::bucketize(numbers, bounds, /*out_int32=*/false, /*right=*/true) - 1;
    return std::pair(owners, numbers - bounds.index_select(0, owners));
  };
  const auto [query_owners, query_places] = owners_and_places(attention.queries, attention.query_bounds);
  const auto [key_owners, key_places] = owners_and_places(attention.keys, attention.key_bounds);
  at::Tensor is_seen = (query_owners.unsqueeze(1) == key_owners) & (key_places < attention.longest_keys) &
                       (query_places < attention.longest_queries).unsqueeze(1);
  if (attention.is_causal) is_seen &= query_places.unsqueeze(1) >= key_places;

  const c10::impl::ExcludeDispatchKeyGuard in_float32(c10::autocast_dispatch_keyset);
  const auto by_head = [](const at::Tensor& rows) { return rows.transpose(0, 1).to(at::kFloat); };
  const at::Tensor scores = by_head(attention.queries).bmm(by_head(attention.keys).mT()) * attention.scale;
  const at::Tensor weights =
      at::dropout(at::where(is_seen, scores, -INFINITY).softmax(2), attention.dropout, true);
  return weights.bmm(by_head(attention.values)).transpose(0, 1).to(attention.queries.dtype());
}

class PretendDevice : public Device {
 public:
  at::Device torch_device() const override { return pretend; }
  std::string describe() const override { return "pretend"; }

  at::Tensor upload(const at::Tensor& tensor) const override {
    return tensor.to(tensor.options().device(pretend), /*non_blocking=*/true);
  }
  std::function<at::Tensor()> download(const at::Tensor& tensor) const override {
    return [copy = as_cpu(tensor).clone()] { return copy; };
  }

  Recorder recorder() const override { return Tape::record; }

  int waits_in(const std::function<void()>& work) const override {
    const int before = pretend_waits;
    work();
    return pretend_waits - before;
  }

  const BackEndKernels* kernels() const override { return &_kernels; }

  std::optional<DeviceMemory> memory() const override {
    return DeviceMemory{_memory.live, _memory.peak, _memory.limit, _least_step};
  }
  void limit_memory(std::size_t bytes) const override {
    _memory.limit = bytes;
    _memory.peak = _memory.live.load();
  }

 private:
  BackEndKernels _kernels{launch_on_host, packs, attend};
  PretendMemory& _memory = PretendMemory::get();
  std::size_t _least_step = std::max<std::size_t>(number_in("ZOO_PRETEND_STEP_KB", 0) << 10U, 1);
};

struct PretendBackEnd : BackEnd {
  std::unique_ptr<Device> open_device(int /*index*/) override {
    PretendMemory::get().limit = number_in("ZOO_PRETEND_FREE_MB", 4096) << 20U;
    register_pretend_device();
    return std::make_unique<PretendDevice>();
  }
};

}  // namespace
}  // namespace zoo::testing

ZOO_BACK_END("pretend", "1.0", zoo::testing::PretendBackEnd)
