#include "core/train/finish.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <optional>

#include "core/device/device.h"
#include "core/memory/allocator.h"
#include "core/model/upgrade.h"
#include "zoo/log.h"

namespace zoo {
namespace {

constexpr std::size_t most_held_out_examples = 50'000;
constexpr std::size_t most_held_out_bytes = std::size_t{16} << 20U;

/// Puts a piece's outputs in their place. The first piece shows their shapes.
void keep_outputs(HeldOut& all, const NamedTensors& outputs, std::int64_t first, std::int64_t count) {
  for (const auto& [name, output] : outputs) {
    if (output.dim() == 0 || output.size(0) != count) {
      all.outputs.erase(name);
      continue;
    }
    if (first == 0) {
      std::vector<std::int64_t> shape = output.sizes().vec();
      shape[0] = std::ssize(all.examples);
      all.outputs[name] = at::empty(shape, output.scalar_type());
    }
    if (all.outputs.contains(name)) all.outputs[name].narrow(0, first, count).copy_(output.cpu());
  }
}

HeldOut predict_sample(const Model& model, Subset valid) {
  Task& task = model.task();
  std::size_t bytes = 1;  // Of one example.
  for (const auto& [name, output] :
       predict_held_out(task, {valid.dataset, {valid.examples[0]}}, 1, false).outputs) {
    bytes += output.nbytes();
  }
  const std::size_t count = std::clamp<std::size_t>(most_held_out_bytes / bytes, 1, most_held_out_examples);
  if (count < valid.examples.size()) valid.examples = draw_examples(valid.examples, count);
  return predict_held_out(task, valid, model.recipe().family->spec.batch_size, !task.traits().texts.empty());
}

/// `load_best` gives the model the weights of `best`.
void rewrite_best(const Model& model, const Checkpoint& best, const Subset& valid,
                  const std::function<void()>& load_best) {
  std::optional<HeldOut> held_out;
  const Assets assets = finishing_assets(model.task(), [&]() -> const HeldOut& {
    load_best();
    return held_out ? *held_out : held_out.emplace(predict_sample(model, valid));
  });
  if (assets.empty() && std::ranges::none_of(best.manifest().assets, is_finishing_asset)) return;

  load_best();
  CheckpointWriter writer(best.place());
  Manifest manifest = model.save(writer);
  manifest.step = best.manifest().step;
  manifest.scores = best.manifest().scores;
  manifest.parents = best.manifest().parents;
  manifest.inputs = best.manifest().inputs;
  manifest.data = best.manifest().data;
  for (const auto& [name, bytes] : assets) {
    writer.add(name, bytes);
    manifest.assets.push_back(name);
  }
  writer.publish(std::move(manifest));
}

bool finish_as_leader(const Model& model, const RunFolder& folder, const Subset& valid) {
  const Checkpoint best(folder.best());
  bool holds_best = false;
  const auto load_best = [&] {
    if (!std::exchange(holds_best, true)) model.load_weights(best);
  };
  try {
    if (const auto shortfall = memory_shortfall([&] { rewrite_best(model, best, valid, load_best); })) {
      warn("best/ is not calibrated on the validation data: ", shortfall->explain(),
           ". 'zoo train --resume' with more memory does that.");
    }
  } catch (const Cancelled&) {
    return false;
  }
  if (holds_best) model.load_weights(Checkpoint(folder.last()));
  return true;
}

}  // namespace

HeldOut predict_held_out(Task& task, const Subset& data, std::size_t batch_size, bool with_texts) {
  task.network().eval();
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  HeldOut all{.dataset = data.dataset, .examples = data.examples};
  Splitter splitter("evaluation");
  for (std::size_t first = 0; first < all.examples.size(); first += batch_size) {
    if (Session::current().is_cancelled()) throw Cancelled();
    const std::span<const ExampleId> examples =
        std::span(all.examples).subspan(first, std::min(batch_size, all.examples.size() - first));
    splitter.for_each_piece(shape_of(*data.dataset, examples), [&](std::size_t begin, std::size_t end) {
      const Batch batch =
          device().place(data.dataset->batch(examples.subspan(begin, end - begin), std::nullopt));
      keep_outputs(all, task.forward(batch).outputs, static_cast<std::int64_t>(first + begin),
                   static_cast<std::int64_t>(end - begin));
      if (!with_texts) return;
      for (auto& [name, texts] : task.generate(batch)) {
        std::ranges::move(texts, std::back_inserter(all.texts[name]));
      }
    });
  }
  return all;
}

Assets finishing_assets(const Task& task, const std::function<const HeldOut&()>& held_out) {
  Assets assets;
  for (auto& [name, bytes] : task.finish(held_out)) assets[finishing_prefix + name] = std::move(bytes);
  return assets;
}

bool finish_best(const Model& model, const RunFolder& folder, const Subset& valid) {
  const auto finish = [&] {
    return !folder.is_written() || finish_as_leader(model, folder, valid) ? "finished" : "cancelled";
  };
  return ranks().from_leader(finish) == "finished";
}

}  // namespace zoo
