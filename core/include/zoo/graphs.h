#pragma once

// Work that a GPU records once and replays, with one launch in place of hundreds. It is for the trainer and
// zoo's own layers, and no part of the promise to plugins.

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace zoo {

/// A graph for each bucket of shapes that keeps coming. Its first replay is compared with the work itself, on
/// other inputs than it was recorded with. If they differ, or the work waits for the host or copies from it,
/// all later work runs plainly.
class Graphs {
 public:
  using Tensors = std::vector<at::Tensor>;
  using Work = std::function<Tensors(const Tensors& inputs)>;

  /// `name` is for the log. `changed` are the tensors that running the work twice would change twice.
  explicit Graphs(std::string name, Tensors changed = {});
  Graphs(const Graphs&) = delete;
  Graphs& operator=(const Graphs&) = delete;
  ~Graphs();

  /// As `work(inputs)`, but the results hold only until the next call. What the work launches must follow
  /// from `key` and the shapes of the inputs, and any other tensor that it uses must stay in its place.
  Tensors run(std::vector<std::int64_t> key, const Tensors& inputs, const Work& work);

  /// For when such a tensor has moved.
  void clear();

  /// Frees the graphs' memory, and records no more.
  void stop();
  bool has_stopped() const;

 private:
  class Impl;
  std::unique_ptr<Impl> _impl;
};

/// While it lives, the Graphs that this thread makes record nothing, and so take no memory of their own.
class WithoutGraphs {
 public:
  WithoutGraphs();
  WithoutGraphs(const WithoutGraphs&) = delete;
  WithoutGraphs& operator=(const WithoutGraphs&) = delete;
  ~WithoutGraphs();
};

/// What calls hand on to each other on a device, such as a decoder's caches with their graphs. All of it is
/// dropped when the device runs out of memory. Threads may share it.
class IdleStates {
 public:
  IdleStates() = default;
  IdleStates(const IdleStates&) = delete;
  IdleStates& operator=(const IdleStates&) = delete;
  ~IdleStates();

  void put(std::shared_ptr<void> state) const;
  /// Null if there is none.
  std::shared_ptr<void> take() const;

  /// Those of every owner. False if there were none.
  static bool drop_all();
};

}  // namespace zoo
