#include "zoo/graphs.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/base/console.h"
#include "core/device/device.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// The first runs set up libraries and constants, and a rare shape is not worth a graph.
constexpr int sightings_before_recording = 3;
constexpr std::size_t most_buckets = 256;

thread_local int scopes_without_graphs = 0;

Graphs::Tensors copies_of(Graphs::Tensors tensors) {
  for (at::Tensor& tensor : tensors) tensor = tensor.defined() ? tensor.clone() : tensor;
  return tensors;
}

void copy_each(const Graphs::Tensors& from, const Graphs::Tensors& to) {
  for (std::size_t i = 0; i < from.size(); ++i) to[i].copy_(from[i]);
}

struct IdleShelf {
  std::mutex mutex;
  std::multimap<const IdleStates*, std::shared_ptr<void>> states;
};

IdleShelf& idle_shelf() {
  static auto* const shelf = new IdleShelf;  // Never destroyed: a GPU's driver may be gone by then.
  return *shelf;
}

}  // namespace

class Graphs::Impl {
 public:
  Impl(std::string name, Tensors changed) : _name(std::move(name)), _changed(std::move(changed)) {}

  Tensors run(const std::vector<std::int64_t>& key, const Tensors& inputs, const Work& work) {
    if (has_stopped() || (_graphs.size() == most_buckets && !_graphs.contains(key))) return work(inputs);
    Graph& graph = _graphs[key];
    if (graph.is_trusted) return graph.replay(inputs);
    if (graph.launch) return try_out(graph, inputs, work);
    return ++graph.sightings < sightings_before_recording ? work(inputs) : record(graph, inputs, work);
  }

  void clear() {
    _graphs.clear();
    if (!has_stopped()) _recorder = device().recorder();
  }

  void stop() {
    _recorder = nullptr;
    clear();
  }

  bool has_stopped() const { return !_recorder; }

 private:
  struct Graph {
    int sightings = 0;
    bool is_trusted = false;
    std::function<void()> launch;
    Tensors inputs;
    Tensors results;

    const Tensors& replay(const Tensors& given) const {
      copy_each(given, inputs);
      launch();
      return results;
    }
  };

  Tensors record(Graph& graph, const Tensors& inputs, const Work& work) {
    // A cast that libtorch has kept from earlier would be freed under the graph.
    const auto restore = c10::make_scope_exit([was_on = at::autocast::is_autocast_cache_enabled()] {
      at::autocast::set_autocast_cache_enabled(was_on);
    });
    at::autocast::set_autocast_cache_enabled(false);

    graph.inputs = copies_of(inputs);
    Tensors results;  // Of the run that counts, since recording computes nothing.
    const std::int64_t uploads = uploads_by_this_thread();
    if (device().waits_in([&] { results = work(inputs); }) == 0 && uploads_by_this_thread() == uploads) {
      graph.launch = _recorder([&] { graph.results = work(graph.inputs); });
    }
    if (!graph.launch) {
      log_to_file(Severity::Info,
                  cat("No graph of ", _name, " can be recorded, so each operator is launched alone."));
      stop();
    }
    return results;
  }

  Tensors try_out(Graph& graph, const Tensors& inputs, const Work& work) {
    const auto with_changed = [&](Tensors tensors) {
      tensors.insert(tensors.end(), _changed.begin(), _changed.end());
      return tensors;
    };
    const Tensors before = copies_of(_changed);
    const std::function<void()> rewind = device().mark_random_numbers();
    const Tensors found = copies_of(with_changed(graph.replay(inputs)));
    copy_each(before, _changed);
    rewind();

    Tensors results = work(inputs);
    const Tensors expected = with_changed(results);
    const auto overflows = [](const at::Tensor& one) {
      return one.defined() && one.isnan().any().item<bool>();
    };
    if (std::ranges::any_of(expected, overflows)) {
      return results;  // That tells nothing, so the next is tried.
    }
    if (passes_trial("the graph of " + _name, "launching each operator",
                     [&] { return agree(found, expected, precision()); })) {
      graph.is_trusted = true;
      if (!std::exchange(_has_reported, true)) {
        log_to_file(Severity::Info,
                    cat("A graph of ", _name, " agrees with the plain run, and is replayed."));
      }
    } else {
      stop();
    }
    return results;
  }

  std::string _name;
  Tensors _changed;
  Device::Recorder _recorder = scopes_without_graphs > 0 ? nullptr : device().recorder();
  std::map<std::vector<std::int64_t>, Graph> _graphs;
  bool _has_reported = false;
};

Graphs::Graphs(std::string name, Tensors changed)
    : _impl(std::make_unique<Impl>(std::move(name), std::move(changed))) {}

Graphs::~Graphs() = default;

Graphs::Tensors Graphs::run(std::vector<std::int64_t> key, const Tensors& inputs, const Work& work) {
  for (const at::Tensor& input : inputs) {
    key.push_back(input.dim());
    key.insert(key.end(), input.sizes().begin(), input.sizes().end());
  }
  return _impl->run(key, inputs, work);
}

void Graphs::clear() {
  _impl->clear();
}

void Graphs::stop() {
  _impl->stop();
}

bool Graphs::has_stopped() const {
  return _impl->has_stopped();
}

WithoutGraphs::WithoutGraphs() {
  ++scopes_without_graphs;
}

WithoutGraphs::~WithoutGraphs() {
  --scopes_without_graphs;
}

IdleStates::~IdleStates() {
  while (take()) {
  }
}

void IdleStates::put(std::shared_ptr<void> state) const {
  const std::scoped_lock lock(idle_shelf().mutex);
  idle_shelf().states.emplace(this, std::move(state));
}

std::shared_ptr<void> IdleStates::take() const {
  const std::scoped_lock lock(idle_shelf().mutex);
  auto node = idle_shelf().states.extract(this);
  return node ? std::move(node.mapped()) : nullptr;
}

bool IdleStates::drop_all() {
  const std::scoped_lock lock(idle_shelf().mutex);
  return !std::exchange(idle_shelf().states, {}).empty();
}

}  // namespace zoo
