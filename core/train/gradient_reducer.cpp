#include "core/train/gradient_reducer.h"

#include <torch/csrc/autograd/function_hook.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>

namespace zoo {
namespace {

// In values. Small buckets start early, and large ones spend less on latency.
constexpr std::int64_t smallest_bucket = std::int64_t{1} << 18U;
constexpr std::int64_t largest_bucket = std::int64_t{6} << 20U;

class GradientHook : public torch::autograd::PostAccumulateGradHook {
 public:
  explicit GradientHook(std::function<void()> call) : _call(std::move(call)) {}
  void operator()(const at::Tensor& /*parameter*/) override { _call(); }

 private:
  std::function<void()> _call;
};

}  // namespace

std::pair<std::size_t, std::size_t> share_of(const BatchShape& batch, const Seat& seat, std::size_t granule) {
  if (seat.size == 1) return {0, batch.size};
  std::vector<double> cost_before{0};
  for (std::size_t i = 0; i < batch.size; ++i) cost_before.push_back(cost_before.back() + batch.cost(i));
  const auto start_of = [&](std::size_t rank) -> std::size_t {
    if (rank == 0) return 0;
    const double wanted = cost_before.back() * static_cast<double>(rank) / static_cast<double>(seat.size);
    const std::size_t position = std::ranges::lower_bound(cost_before, wanted) - cost_before.begin();
    const std::size_t start = std::max((position + (granule / 2)) / granule * granule, granule);
    // As in a split batch, a few examples left over stay with the others.
    const bool leaves_too_few =
        start + std::max((granule + 1) / 2, std::min<std::size_t>(granule, 2)) > batch.size;
    return rank == seat.size || leaves_too_few ? batch.size : start;
  };
  return {start_of(seat.rank), start_of(seat.rank + 1)};
}

GradientReducer::GradientReducer(const Weights& weights, const Collective& ranks)
    : _weights(weights), _ranks(ranks) {
  const FlatTensors& trainable = weights.trainable();
  const std::int64_t wanted = std::clamp(trainable.flat().numel() / 8, smallest_bucket, largest_bucket);
  std::size_t matrices = 0;
  while (trainable.offset(matrices) < weights.matrix_size()) ++matrices;
  // The backward pass meets the matrices roughly from the last to the first. The vectors lie all along its
  // way.
  for (std::size_t begin = matrices, end = matrices; begin-- > 0;) {
    const bool is_next_large = begin > 0 && trainable.member(begin - 1).numel() >= wanted;
    if (begin == 0 || is_next_large || trainable.offset(end) - trainable.offset(begin) >= wanted) {
      add_bucket(begin, end);
      end = begin;
    }
  }
  if (matrices < trainable.size()) add_bucket(matrices, trainable.size());
}

GradientReducer::~GradientReducer() {  // NOLINT(bugprone-exception-escape): every member has its autograd
                                       // record.
  for (std::size_t i = 0; i < _weights.trainable().size(); ++i) {
    torch::autograd::impl::set_post_acc_grad_hooks(_weights.trainable().member(i), nullptr);
  }
}

void GradientReducer::add_bucket(std::size_t begin, std::size_t end) {
  const FlatTensors& trainable = _weights.trainable();
  for (std::size_t i = begin; i < end; ++i) {
    torch::autograd::impl::set_post_acc_grad_hooks(
        trainable.member(i),
        std::make_unique<GradientHook>([this, bucket = _buckets.size()] { note_done(bucket); }));
  }
  _buckets.push_back(
      {_weights.gradient().slice(0, trainable.offset(begin), trainable.offset(end)), end - begin});
}

void GradientReducer::note_done(std::size_t bucket) {
  if (!_is_last_pass) return;
  if (bucket < _sent) {
    throw std::logic_error("with several ranks, a task must not run a backward pass of its own");
  }
  ++_buckets[bucket].done;
  while (_sent < _buckets.size() && _buckets[_sent].done == _buckets[_sent].members) {
    _ranks.start(_buckets[_sent++].gradient, Reduction::Sum);
  }
}

std::vector<double> GradientReducer::finish(double share, const at::Tensor& figures,
                                            std::vector<double> flags) {
  _is_last_pass = false;
  for (const Bucket& bucket : std::span(_buckets).subspan(std::exchange(_sent, 0))) {
    _ranks.start(bucket.gradient, Reduction::Sum);
  }
  for (Bucket& bucket : _buckets) bucket.done = 0;
  _ranks.start(figures, Reduction::Sum);

  std::vector<std::pair<const Weights::Buffers*, at::Tensor>> merged;
  for (const Weights::Buffers& buffers : _weights.buffers()) {
    const at::Tensor& values = buffers.tensors.flat();
    if (buffers.is_frozen || values.numel() == 0) continue;
    const bool is_float = values.is_floating_point();
    // A constant may be infinite, as an attention mask is.
    merged.emplace_back(
        &buffers, is_float ? at::where(values == buffers.remembered, 0, (values - buffers.remembered) * share)
                                 .to(at::kDouble)
                           : values.to(at::kLong));
    _ranks.start(merged.back().second, is_float ? Reduction::Sum : Reduction::Max);
  }
  flags = _ranks.max(std::move(flags));  // It finishes the rest too.
  for (const auto& [buffers, result] : merged) {
    buffers->tensors.flat().copy_(result.is_floating_point() ? buffers->remembered + result : result);
  }
  return flags;
}

}  // namespace zoo
