#include "models/search/batched_search.h"

#include <ATen/core/grad_mode.h>

#include "zoo/device.h"
#include "zoo/parallel.h"
#include "zoo/turns.h"

namespace zoo::search {
namespace {

/// With fewer, threads do better to share each product, since that reads the weights only once.
constexpr std::int64_t least_inputs_per_thread = 8;

}  // namespace

std::vector<std::vector<Hypothesis>> batched_search(
    const std::function<std::unique_ptr<StepModel>()>& make_model, std::span<const Input> inputs,
    std::int64_t batch_size, const Options& options, Guides guides) {
  Backlog backlog(inputs);
  const auto threads = static_cast<std::int64_t>(thread_count());
  // A server's request must be able to give way, which a team of threads cannot.
  if (takes_turns() || !compute_device().is_cpu() || std::ssize(inputs) < threads * least_inputs_per_thread) {
    beam_search(*make_model(), backlog, batch_size, options, guides);
    return std::move(backlog.results);
  }

  const std::int64_t capacity = std::min(batch_size, (std::ssize(inputs) + threads - 1) / threads);
  parallel_parts(threads, threads, [&](std::size_t, std::size_t, std::size_t) {
    const at::NoGradGuard no_gradients;
    try {
      beam_search(*make_model(), backlog, capacity, options, guides);
    } catch (...) {
      backlog.is_abandoned = true;
      throw;
    }
  });
  return std::move(backlog.results);
}

}  // namespace zoo::search
