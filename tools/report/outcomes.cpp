#include "tools/report/outcomes.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/checkpoint/safetensors.h"
#include "core/device/device.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::report {
namespace {

constexpr std::size_t most_targets = 6;
constexpr std::size_t most_examples = 50'000;
constexpr std::size_t most_kept_numbers = 2'000'000;
constexpr std::size_t most_input_numbers = 40'000'000;
constexpr std::size_t piece_examples = 64;

class Collector {
 public:
  Collector(const TaskTraits& traits, std::string source) : _traits(traits), _source(std::move(source)) {
    const auto gives = [&](const char* name) { return std::ranges::count(traits.outputs, name) > 0; };
    _has_classes = gives("label") && gives("probabilities");
    if (!_has_classes && !(gives("target") && gives("prediction"))) return;
    _targets.resize(std::clamp<std::size_t>(traits.parts.size(), 1, most_targets));
    for (std::size_t i = 0; i < std::min(traits.parts.size(), most_targets); ++i) {
      _targets[i].part = traits.parts[i];
    }
  }

  bool has_targets() const { return !_targets.empty(); }

  /// For each target, the outputs with its truths, its estimates, and what is highest for the predicted
  /// class.
  std::vector<std::string> names(const std::function<bool(const std::string&)>& is_there) const {
    std::vector<std::string> names;
    for (const Outcomes& target : _targets) {
      const std::string part = target.part.empty() ? "" : '/' + target.part;
      const std::string estimates = (_has_classes ? "probabilities" : "prediction") + part;
      names.insert(names.end(), {(_has_classes ? "label" : "target") + part, estimates,
                                 is_there("decision" + part) ? "decision" + part : estimates});
    }
    return names;
  }

  std::size_t capacity() const {
    return std::clamp<std::size_t>(most_kept_numbers / (_traits.classes.size() + 1), 500, most_examples);
  }

  /// It has no effect if memory runs out.
  void add(const NamedTensors& outputs) {
    std::vector<at::Tensor> tensors;
    std::size_t bytes = 0;
    for (const std::string& name : names([&](const std::string& one) { return outputs.contains(one); })) {
      if (!outputs.contains(name)) return;  // These examples have no such labels.
      bytes += tensors.emplace_back(outputs.at(name).to(at::kCPU, at::kDouble).contiguous()).nbytes();
    }
    require_memory(2 * bytes);
    for (std::size_t i = 0; i < _targets.size(); ++i) {
      append(_targets[i], tensors[3 * i], tensors[(3 * i) + 1], tensors[(3 * i) + 2]);
    }
  }

  std::vector<Outcomes> take() {
    std::erase_if(_targets,
                  [](const Outcomes& target) { return target.truths.empty() && target.undefined == 0; });
    return std::move(_targets);
  }

 private:
  void append(Outcomes& target, const at::Tensor& truths, const at::Tensor& estimates,
              const at::Tensor& decisions) {
    if (_has_classes && target.classes.empty() && estimates.dim() == 2) {
      name_classes(target, estimates.size(1));
    }
    const std::int64_t width = _has_classes ? std::ssize(target.classes) : 1;
    if (width == 0 || estimates.numel() != truths.numel() * width || decisions.numel() != estimates.numel()) {
      throw InputError(cat(_source, " has estimates of the shape ", estimates.sizes(), " for ",
                           count_of(truths.numel(), "label"), '.'));
    }
    for (std::int64_t row = 0; row < truths.numel(); ++row) {
      const double truth = truths.const_data_ptr<double>()[row];
      const std::span own(estimates.const_data_ptr<double>() + (row * width),
                          static_cast<std::size_t>(width));
      const auto is_finite = [](double value) { return std::abs(value) < 1e100; };
      if (is_finite(truth) && (!_has_classes || truth >= 0) && std::ranges::all_of(own, is_finite)) {
        target.truths.push_back(truth);
        target.estimates.insert(target.estimates.end(), own.begin(), own.end());
        const double* decision = decisions.const_data_ptr<double>() + (row * width);
        target.choices.push_back(std::max_element(decision, decision + width) - decision);
      } else {
        ++target.undefined;
      }
    }
  }

  /// A task with several targets lists the classes of each in turn.
  void name_classes(Outcomes& target, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i, ++_named) {
      target.classes.push_back(_named < _traits.classes.size() ? _traits.classes[_named] : cat("class ", i));
    }
  }

  const TaskTraits& _traits;
  std::string _source;
  bool _has_classes = false;
  std::size_t _named = 0;
  std::vector<Outcomes> _targets;
};

}  // namespace

Batch first_examples(const Subset& data, std::size_t count) {
  return device().place(data.dataset->batch(
      std::span(data.examples).first(std::min(count, data.examples.size())), std::nullopt));
}

std::size_t examples_within(const Subset& data, std::size_t numbers) {
  std::size_t each = 1;
  for (const Batch first = first_examples(data, 1); const auto& [name, tensor] : first.tensors) {
    each += tensor.numel();
  }
  return numbers / each;
}

Sample predict_sample(Task& task, const Subset& data) {
  const TaskTraits traits = task.traits();
  Collector collector(traits, "the model");
  if (!collector.has_targets()) return {};
  const std::size_t examples =
      std::min({data.examples.size(), collector.capacity(),
                std::max<std::size_t>(examples_within(data, most_input_numbers), 2000)});
  run_in_pieces(examples, piece_examples, [&](std::size_t begin, std::size_t end) {
    const auto piece = std::span(data.examples).subspan(begin, end - begin);
    collector.add(task.forward(device().place(data.dataset->batch(piece, std::nullopt))).outputs);
  });
  return {collector.take(), examples, data.examples.size()};
}

Sample read_sample(const fs::path& file, const TaskTraits& traits) {
  Collector collector(traits, file);
  if (!collector.has_targets()) return {};
  const SafetensorsFile stored(file);
  const std::vector<std::string> names =
      collector.names([&](const std::string& name) { return stored.entries().contains(name); });
  std::int64_t rows = 0;
  for (const std::string& name : names) {
    const auto found = stored.entries().find(name);
    if (found == stored.entries().end() || found->second.shape.empty()) {
      throw InputError(cat(file.native(), " has no rows of ", quote(name), '.'));
    }
    if (name == names[0]) rows = found->second.shape[0];
    if (found->second.shape[0] != rows || std::ranges::count(found->second.shape, 0) > 0) {
      throw InputError(cat(file.native(), " is damaged: its outputs are empty, or differ in their rows."));
    }
  }

  // Only the rows that are drawn are read, so memory hardly depends on the file.
  require_memory(2 * rows * sizeof(ExampleId));
  std::vector<ExampleId> drawn(rows);
  std::iota(drawn.begin(), drawn.end(), 0);
  if (drawn.size() > collector.capacity()) drawn = draw_examples(drawn, collector.capacity());
  const File bytes = File::open_for_reading(file);
  run_in_pieces(drawn.size(), 16 * piece_examples, [&](std::size_t begin, std::size_t end) {
    NamedTensors outputs;
    for (const std::string& name : names) {
      if (outputs.contains(name)) continue;
      auto [type, shape, offset] = stored.entries().at(name);
      shape[0] = static_cast<std::int64_t>(end - begin);
      const at::Tensor& piece = outputs[name] = at::empty(shape, type);
      const std::size_t row_bytes = piece.nbytes() / (end - begin);
      const std::span room(static_cast<std::byte*>(piece.data_ptr()), piece.nbytes());
      for (std::size_t i = begin; i < end; ++i) {
        bytes.read_at(offset + (drawn[i] * row_bytes), room.subspan((i - begin) * row_bytes, row_bytes));
      }
    }
    collector.add(outputs);
  });
  return {collector.take(), drawn.size(), static_cast<std::size_t>(rows)};
}

}  // namespace zoo::report
