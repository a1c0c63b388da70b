#include "plugins/back_ends/cuda/nccl_ranks.h"

#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <cstring>
#include <iostream>
#include <thread>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::cuda {
namespace {

void check_nccl(ncclResult_t result) {
  if (result == ncclSuccess) return;
  const std::string detail = ncclGetLastError(nullptr);
  if (detail.find("Duplicate GPU") != std::string::npos) {
    throw InputError("two ranks are on one GPU. Start one rank for each GPU, and give --device no number.");
  }
  throw std::runtime_error(cat("NCCL failed: ", ncclGetErrorString(result), ". ", detail));
}

ncclDataType_t nccl_type(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kFloat:
      return ncclFloat32;
    case at::kDouble:
      return ncclFloat64;
    case at::kLong:
      return ncclInt64;
    default:
      throw std::logic_error("ranks reduce only float32, float64 and int64");
  }
}

/// Makes `follower` wait for what `leader` has queued so far. The host waits for neither.
void order(const c10::cuda::CUDAStream& leader, const c10::cuda::CUDAStream& follower) {
  at::cuda::CUDAEvent event;
  event.record(leader);
  event.block(follower);
}

class NcclRanks : public Collective {
 public:
  NcclRanks(const Collective& hosts, c10::DeviceIndex index)
      : Collective(hosts.seat),
        _hosts(hosts),
        _stream(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, index)) {
    ncclUniqueId id{};
    const std::string shared = hosts.from_leader([&] {
      check_nccl(ncclGetUniqueId(&id));
      return std::string(reinterpret_cast<const char*>(&id), sizeof id);
    });
    std::memcpy(&id, shared.data(), sizeof id);
    check_nccl(
        ncclCommInitRank(&_communicator, static_cast<int>(seat.size), id, static_cast<int>(seat.rank)));
    _watch = std::jthread([this](const std::stop_token& stop) { watch_links(stop); });
  }

  void start(const at::Tensor& tensor, Reduction reduction) const override {
    if (tensor.is_cpu()) {
      _hosts.start(tensor, reduction);
      return;
    }
    const c10::cuda::CUDAGuard on_device(_stream.device());
    order(c10::cuda::getCurrentCUDAStream(), _stream);
    check_nccl(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), nccl_type(tensor),
                             reduction == Reduction::Sum ? ncclSum : ncclMax, _communicator, _stream));
  }

  void finish() const override {
    order(_stream, c10::cuda::getCurrentCUDAStream(_stream.device_index()));
    _hosts.finish();
  }

  std::vector<std::string> gather(std::string bytes) const override {
    return _hosts.gather(std::move(bytes));
  }
  std::optional<std::vector<int>> leave(int code, double seconds) const override {
    _watch = {};
    return _hosts.leave(code, seconds);
  }
  void abort(int code) const override { _hosts.abort(code); }

 private:
  /// After a link fails, NCCL's kernels wait for ever, and so would the job.
  void watch_links(const std::stop_token& stop) const {
    for (ncclResult_t state = ncclSuccess; !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
      ncclCommGetAsyncError(_communicator, &state);
      if (state == ncclSuccess || state == ncclInProgress) continue;
      std::cerr << cat("error: rank ", seat.rank, ": NCCL failed: ", ncclGetErrorString(state), '\n');
      _hosts.abort(1);
    }
  }

  const Collective& _hosts;
  c10::cuda::CUDAStream _stream;  // Its own, so that buckets travel during the backward pass.
  ncclComm_t _communicator = nullptr;
  mutable std::jthread _watch;
};

}  // namespace

std::unique_ptr<Collective> connect_gpus(const Collective& hosts, int index) {
  return std::make_unique<NcclRanks>(hosts, static_cast<c10::DeviceIndex>(index));
}

}  // namespace zoo::cuda
