#include <type_traits>

#include "plugins/back_ends/cuda/launcher.h"

namespace zoo::cuda {
namespace {

constexpr int block_threads = 256;

__device__ float* shared_room() {
  __shared__ float room[block_threads * teams::pack_size];
  return room;
}

struct Warp {
  static constexpr int size = 32;
  int lane;

  template <typename Combine>
  __device__ static float reduce(float x, Combine combine) {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      x = combine(x, __shfl_xor_sync(~0U, x, distance));
    }
    return x;
  }

  __device__ float sum(float x) const {
    return reduce(x, [](float a, float b) { return a + b; });
  }
  __device__ float max(float x) const {
    return reduce(x, [](float a, float b) { return fmaxf(a, b); });
  }
  __device__ void sync() const { __syncwarp(); }
  __device__ float* shared() const { return shared_room() + ((threadIdx.x - lane) * teams::pack_size); }
};

static_assert(Warp::size * teams::pack_size >= teams::least_shared);

struct Block {
  static constexpr int size = block_threads;
  int lane;

  template <typename Combine>
  __device__ float reduce(float x, Combine combine) const {
    __shared__ float by_warp[size / Warp::size];
    x = Warp::reduce(x, combine);
    if (lane % Warp::size == 0) by_warp[lane / Warp::size] = x;
    __syncthreads();
    x = by_warp[0];
    for (int warp = 1; warp < size / Warp::size; ++warp) x = combine(x, by_warp[warp]);
    __syncthreads();
    return x;
  }

  __device__ float sum(float x) const {
    return reduce(x, [](float a, float b) { return a + b; });
  }
  __device__ float max(float x) const {
    return reduce(x, [](float a, float b) { return fmaxf(a, b); });
  }
  __device__ void sync() const { __syncthreads(); }
  __device__ float* shared() const { return shared_room(); }
};

template <typename Team, typename Kernel>
__global__ void __launch_bounds__(block_threads) run_tasks(const Kernel kernel, teams::Index tasks) {
  const teams::Index task =
      (teams::Index{blockIdx.x} * (block_threads / Team::size)) + (threadIdx.x / Team::size);
  if (task < tasks) kernel(Team{static_cast<int>(threadIdx.x % Team::size)}, task);
}

template <typename Kernel>
void queue(const Kernel& kernel, teams::Index tasks, cudaStream_t stream) {
  using Team = std::conditional_t<std::is_base_of_v<teams::WideKernel, Kernel>, Block, Warp>;
  constexpr int teams_per_block = block_threads / Team::size;
  const auto blocks = static_cast<unsigned>((tasks + teams_per_block - 1) / teams_per_block);
  run_tasks<Team><<<blocks, block_threads, 0, stream>>>(kernel, tasks);
}

}  // namespace

cudaError_t launch(const teams::Kernel& kernel, teams::Index tasks, cudaStream_t stream) {
  std::visit([&](const auto& chosen) { queue(chosen, tasks, stream); }, kernel);
  return cudaGetLastError();
}

}  // namespace zoo::cuda
