#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/weight_names.h"
#include "core/settings/weight_settings.h"
#include "core/train/gate.h"
#include "zoo/task.h"

namespace zoo {

/// Tensors of one type, moved into one buffer, so that one operator serves them all.
class FlatTensors {
 public:
  FlatTensors() = default;
  /// Each tensor keeps its identity and values, and becomes a view of `flat()`.
  FlatTensors(std::vector<std::pair<std::string, at::Tensor>> members, at::ScalarType type);

  const at::Tensor& flat() const { return _flat; }

  std::size_t size() const { return _members.size(); }
  const at::Tensor& member(std::size_t index) const { return _members[index].second; }

  /// Where member `index` starts; the buffer's size for one past the last.
  std::int64_t offset(std::size_t index) const { return _offsets[index]; }

  /// A member's part of `buffer`, which is laid out like `flat()`.
  at::Tensor part(const at::Tensor& buffer, std::size_t index) const;

  /// Adds all those parts to `views`, as PREFIX + the member's name.
  void name_parts(const at::Tensor& buffer, const std::string& prefix, NamedTensors& views) const;

  /// Makes the members' gradients views of `buffer`.
  void attach_gradients(const at::Tensor& buffer) const;

 private:
  std::vector<std::pair<std::string, at::Tensor>> _members;
  std::vector<std::int64_t> _offsets;
  at::Tensor _flat;
};

/// A network's state as the trainer handles it.
class Weights {
 public:
  /// A pattern that matches nothing is an InputError.
  Weights(torch::nn::Module& network, const WeightSettings& settings,
          const std::vector<RateGroup>& groups = {});

  /// A stretch of `trainable()` that has one learning rate.
  struct Stretch {
    std::int64_t begin;
    std::int64_t end;
    double rate_factor;

    /// Of a buffer that is laid out like the weights.
    at::Tensor of(const at::Tensor& flat) const { return flat.slice(0, begin, end); }
  };

  /// Matrices come first; `matrix_size` values of them.
  const FlatTensors& trainable() const { return _trainable; }
  std::int64_t matrix_size() const { return _matrix_size; }
  const std::vector<Stretch>& stretches() const { return _stretches; }
  const at::Tensor& gradient() const { return _gradient; }
  /// The float buffers that training may change, such as batch norm's statistics.
  const FlatTensors& statistics() const { return _buffers.front().tensors; }

  /// The buffers of one type, frozen or not, with their values at the last `remember_buffers`.
  struct Buffers {
    FlatTensors tensors;
    at::Tensor remembered;
    bool is_frozen;
  };

  const std::vector<Buffers>& buffers() const { return _buffers; }
  void remember_buffers() const;
  /// Back to `remember_buffers`.
  void restore_buffers(bool only_frozen) const;
  /// The same, as a boolean on the device decides.
  void restore_buffers(const at::Tensor& only_frozen) const;

  /// How far a sample of the weights has gone since the last call, relative to its size.
  at::Tensor take_movement();

  /// "35,112 weights (1,024 frozen)"
  std::string describe() const;

 private:
  at::Tensor sample() const;

  FlatTensors _trainable;
  std::int64_t _matrix_size = 0;
  std::vector<Stretch> _stretches;
  at::Tensor _gradient;
  std::vector<Buffers> _buffers;
  at::Tensor _last_sample;
  std::int64_t _total_count = 0;
  std::int64_t _frozen_count = 0;
};

/// An exponential moving average of the weights and statistics.
class MovingAverage {
 public:
  MovingAverage(const Weights& weights, double decay);

  /// `updates` is the number made so far; early ones weigh more, so the random start is soon forgotten.
  void update(std::int64_t updates, const Gate& gate) const;

  /// Exchanges the network's values with the ones kept here.
  void swap() const;

  void name_parts(const std::string& prefix, NamedTensors& views) const;

 private:
  std::vector<std::pair<const FlatTensors*, at::Tensor>> _copies;
  double _decay;
};

}  // namespace zoo
