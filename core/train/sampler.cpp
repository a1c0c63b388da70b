#include "core/train/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "zoo/random.h"

namespace zoo {
namespace {

/// Sorting more at once would pad less, but would give nearly the same batches in every epoch.
constexpr double batches_per_window = 64;

}  // namespace

Sampler::Sampler(const Dataset& dataset, std::span<const ExampleId> examples, const Options& options,
                 Cursor cursor)
    : _dataset(dataset),
      _mixture(dataset, examples, options.mixture, options.seed),
      _options(options),
      _cursor(std::move(cursor)) {
  if (_cursor.stretches.empty() || _cursor.stretches.back().batching != options.batching) {
    _cursor.stretches.push_back({options.batching});
  }
  start_epoch();
}

std::span<const ExampleId> Sampler::batch_at(std::size_t index) const {
  if (index + 1 >= _starts.size()) return {};
  return std::span(_order).subspan(_starts[index], _starts[index + 1] - _starts[index]);
}

bool Sampler::advance() {
  if (++_cursor.stretches.back().batches + 1 < _starts.size()) return false;
  _cursor = {_cursor.epoch + 1, {{_options.batching}}};
  start_epoch();
  return true;
}

double Sampler::epochs_done() const {
  const auto left = static_cast<double>(_order.size() - _starts[position()]);
  return static_cast<double>(_cursor.epoch + 1) - (left / static_cast<double>(_mixture.epoch_size()));
}

void Sampler::start_epoch() {
  _order = std::vector<ExampleId>();  // Frees it first.
  _order = _mixture.epoch(_cursor.epoch);
  Random({_options.seed, static_cast<std::uint64_t>(_cursor.epoch), 0}).shuffle(std::span(_order));
  for (const Cursor::Stretch& stretch : _cursor.stretches) {
    cut(stretch.batching);
    if (&stretch == &_cursor.stretches.back()) break;
    _order.erase(_order.begin(), _order.begin() + static_cast<std::ptrdiff_t>(_starts.at(stretch.batches)));
  }
  _batches_per_epoch = (_starts.size() - 1) * _mixture.epoch_size() / _order.size();
}

void Sampler::cut_window(const Batching& batching, std::size_t begin, std::size_t end) {
  if (_options.uses_buckets) {
    std::ranges::stable_sort(std::span(_order).subspan(begin, end - begin), {},
                             [&](ExampleId example) { return _dataset.cost(example); });
  }
  _starts.push_back(begin);
  double size = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const double cost = batching.by_cost ? _dataset.cost(_order[i]) : 1;
    // In a sorted window, the newest example is the one the others are padded to.
    size = _options.uses_buckets ? static_cast<double>(i + 1 - _starts.back()) * cost : size + cost;
    if (size <= batching.size || i == begin) continue;
    _starts.push_back(i);
    size = cost;
  }
}

void Sampler::cut(const Batching& batching) {
  _starts.clear();
  const double window = _options.uses_buckets ? batches_per_window * batching.size : HUGE_VAL;
  for (std::size_t begin = 0, end = 0; begin < _order.size(); begin = end) {
    for (double size = 0; end < _order.size() && size < window; ++end) {
      size += batching.by_cost ? _dataset.cost(_order[end]) : 1;
    }
    cut_window(batching, begin, end);
  }
  const std::size_t last_size = _order.size() - _starts.back();
  const bool is_stub = !batching.by_cost && last_size < _options.smallest_batch &&
                       static_cast<double>(last_size) < batching.size;
  if (is_stub && _starts.size() > 1) _starts.pop_back();
  _starts.push_back(_order.size());
  if (!_options.uses_buckets) return;

  // Otherwise every window would run from short to long.
  std::vector<std::size_t> batches(_starts.size() - 1);
  std::iota(batches.begin(), batches.end(), 0);
  Random({_options.seed, static_cast<std::uint64_t>(_cursor.epoch), 1}).shuffle(std::span(batches));
  std::vector<ExampleId> order;
  order.reserve(_order.size());
  std::vector<std::size_t> starts{0};
  for (const std::size_t index : batches) {
    std::ranges::copy(batch_at(index), std::back_inserter(order));
    starts.push_back(order.size());
  }
  _order = std::move(order);
  _starts = std::move(starts);
}

}  // namespace zoo
