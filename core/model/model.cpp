#include "core/model/model.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "core/checkpoint/safetensors.h"
#include "core/device/device.h"
#include "core/device/generator.h"
#include "core/memory/allocator.h"
#include "core/memory/mapped_weights.h"
#include "core/model/lora.h"
#include "core/model/members.h"
#include "core/model/upgrade.h"
#include "core/settings/assignments.h"
#include "core/settings/builder.h"
#include "zoo/half_precision.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/vocabulary_extender.h"

namespace zoo {
namespace {

/// Only the first dimension grows, so a stored tensor of another kind is still refused.
void grow_to(const at::Tensor& buffer, at::IntArrayRef shape) {
  std::vector<std::int64_t> sizes = buffer.sizes().vec();
  if (sizes.empty() || shape.empty()) return;
  sizes[0] = shape[0];
  buffer.set_data(at::empty(sizes, buffer.options()));
}

bool has_gained_rows(const at::Tensor& tensor, at::IntArrayRef before) {
  return !before.empty() && tensor.dim() == std::ssize(before) && tensor.size(0) > before[0] &&
         tensor.sizes().slice(1) == before.slice(1);
}

/// As the mean of the old ones, a new token takes next to nothing from their probabilities.
void extend_rows(const at::Tensor& tensor, const at::Tensor& old_rows) {
  tensor.detach().copy_(old_rows.mean(0).expand(tensor.sizes()).contiguous());
  tensor.detach().narrow(0, 0, old_rows.size(0)).copy_(old_rows);
}

}  // namespace

Model::Model(Recipe recipe, Assets assets) : Model(std::move(recipe), std::move(assets), OnHost()) {
  place();
}

Model::Model(Recipe recipe, Assets assets, OnHost /*tag*/)
    : _recipe(std::move(recipe)), _assets(std::move(assets)) {
  seed_session(settings().integer("seed"));
  const Family& family = *_recipe.family->family;
  const std::vector<MemberSpec> specs = members_in(_assets);
  const Assets shared = specs.empty() ? Assets() : assets_of_members(_assets);
  std::vector<Member> members;
  Recipe own;
  for (const MemberSpec* before = nullptr; const MemberSpec& spec : specs) {
    if (before == nullptr || before->values != spec.values) own = member_recipe(_recipe, spec.values);
    before = &spec;
    Task& task = *_members.emplace_back(family.create_task(own.context(), shared));
    task.network().eval();
    members.push_back({&task, spec.weight});
  }
  _task = members.empty() ? family.create_task(_recipe.context(), _assets)
                          : family.blend(_recipe.context(), _assets, members);
}

std::vector<torch::nn::Module*> Model::networks() const {
  std::vector<torch::nn::Module*> all{&_task->network()};
  for (const auto& member : _members) all.push_back(&member->network());
  return all;
}

void Model::place_rounded_matrices() const {
  for (const torch::nn::Module* network : networks()) {
    for (const auto& module : network->modules(/*include_self=*/false)) {
      if (const auto* layer = dynamic_cast<const AdaptableLayer*>(module.get())) {
        layer->weight.set_data(layer->weight.detach().to(precision()).to(compute_device()));
      }
    }
  }
}

void Model::place() const {
  for (torch::nn::Module* network : networks()) network->to(compute_device());
}

Model::Model(const Recipe& recipe, const Checkpoint& checkpoint)
    : Model(recipe, upgraded_assets(*recipe.family, checkpoint)) {
  load_weights(checkpoint);
}

Model Model::without_weights(const SavedModel& saved) {
  const WeightsComeNext next;
  return {saved.recipe, finished_assets(*saved.recipe.family, saved.checkpoint), OnHost()};
}

Model Model::for_inference(const SavedModel& saved) {
  Model model = without_weights(saved);
  model.load_weights(saved.checkpoint, /*maps=*/true);
  if (!compute_device().is_cpu()) {
    if (dynamic_cast<const HalfPrecision*>(saved.recipe.family->family.get()) != nullptr) {
      model.place_rounded_matrices();
    }
    model.place();
  }
  model.freeze();
  if (saved.ensemble.empty()) return model;

  std::vector<Task*> others;
  others.reserve(saved.ensemble.size());
  for (const SavedModel& other : saved.ensemble) {
    others.push_back(&model._others.emplace_back(for_inference(other)).task());
  }
  model._own_task = std::move(model._task);
  model._task = model._own_task->ensemble(others);
  model.freeze();
  return model;
}

void Model::freeze() const {
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;  // Weights are packed for it.
  _task->network().eval();
  if (!_own_task) {
    for (const auto& member : _members) member->freeze();
  }
  _task->freeze();
  settle_tensor_memory();
}

NamedTensors Model::tensors(bool only_growing) const {
  NamedTensors tensors;
  const auto add = [&](Task& task, const std::string& prefix) {
    if (only_growing && !task.traits().grows) return;
    for (const auto& named : {task.network().named_parameters(), task.network().named_buffers()}) {
      for (const auto& item : named) tensors.emplace(prefix + item.key(), item.value());
    }
  };
  add(*_task, "");
  for (std::size_t index = 0; index < _members.size(); ++index) add(*_members[index], member_prefix(index));
  return tensors;
}

void Model::set_weights(const NamedTensors& weights) const {
  for (const auto& [name, tensor] : tensors(/*only_growing=*/true)) grow_to(tensor, weights.at(name).sizes());
  for (const auto& [name, tensor] : tensors()) tensor.detach().copy_(weights.at(name));
}

NamedTensors Model::saved_tensors() const {
  return _lora ? _lora->difference(tensors()) : tensors();
}

SafetensorsFile Model::saved_values(const Checkpoint& checkpoint) const {
  return _lora ? upgraded_tensors(*_recipe.family, checkpoint) : whole_weights(_recipe, checkpoint);
}

void Model::load_weights(const Checkpoint& checkpoint, bool maps) const {
  if (!checkpoint.manifest().files.contains(Checkpoint::weights_file)) {
    throw InputError(
        cat(checkpoint.place().native(), " is only for resuming a run with folds. Use its best/."));
  }
  const SafetensorsFile file = saved_values(checkpoint);
  for (const auto& [name, tensor] : tensors(/*only_growing=*/true)) {
    if (file.entries().contains(name)) grow_to(tensor, file.entries().at(name).shape);
  }
  const NamedTensors own = saved_tensors();
  const std::optional<Manifest::Parent>& parent = checkpoint.manifest().differs_from;
  for (const auto& [name, entry] : file.entries()) {
    if (own.contains(name) || parent) continue;  // A parent may have parts that were left behind.
    throw InputError(cat(checkpoint.place().native(), " holds the tensor ", quote(name),
                         ", which the network does not have. It was saved with another architecture."));
  }
  if (maps && !wants_int8() && compute_device().is_cpu()) {
    require_memory(
        (parent ? parent->weights : checkpoint.manifest().files.at(Checkpoint::weights_file)).bytes);
  }
  for (const auto& [name, tensor] : own) maps ? file.map_into(name, tensor) : file.read_into(name, tensor);
}

void Model::inherit_weights(const Checkpoint& parent) const {
  inherit_weights(whole_weights(_recipe, parent), parent.name());
}

bool Model::shares_weights_with(const Checkpoint& other) const {
  const SafetensorsFile file = whole_weights(_recipe, other);
  return std::ranges::any_of(tensors(), [&](const auto& own) { return file.entries().contains(own.first); });
}

void Model::take_part(const Checkpoint& part) const {
  const SafetensorsFile file = whole_weights(_recipe, part);
  for (const auto& [name, tensor] : tensors()) {
    if (file.entries().contains(name)) file.read_into(name, tensor);
  }
}

void Model::inherit_weights(const SafetensorsFile& file, const std::string& source) const {
  const NamedTensors own = tensors();
  const std::vector<std::string> replaceable = _task->traits().replaceable;
  const auto is_replaceable = [&](const std::string& name) {
    return std::ranges::any_of(replaceable,
                               [&](const std::string& start) { return name.starts_with(start); });
  };
  const bool adds_tokens =
      settings().declares(VocabularyExtender::key) && settings().has(VocabularyExtender::key);
  std::size_t loaded = 0;
  std::int64_t loaded_values = 0;
  std::int64_t lost_values = 0;
  std::vector<std::string> fresh;
  for (const auto& [name, tensor] : own) {
    const auto stored = file.entries().find(name);
    if (stored == file.entries().end()) {
      if (!is_replaceable(name)) fresh.push_back(name + " (new)");
    } else if (const at::IntArrayRef shape(stored->second.shape);
               adds_tokens && has_gained_rows(tensor, shape)) {
      extend_rows(tensor, file.read(name));
      ++loaded;
      loaded_values += c10::multiply_integers(shape);
    } else if (shape != tensor.sizes()) {
      fresh.push_back(cat(name, " (", shape, " is now ", tensor.sizes(), ')'));
      if (!is_replaceable(name)) lost_values += c10::multiply_integers(shape);
    } else {
      file.read_into(name, tensor);
      ++loaded;
      loaded_values += tensor.numel();
    }
  }
  std::vector<std::string> unused;
  for (const auto& [name, entry] : file.entries()) {
    if (!own.contains(name) && !is_replaceable(name)) unused.push_back(quote(name));
  }

  if (loaded == 0) {
    throw InputError(cat("trainer.init_from: no tensor of ", source, " fits this network."));
  }
  if (lost_values > loaded_values) {
    throw InputError(
        cat("trainer.init_from: most weights of ", source, " do not fit this network, so it would start ",
            "nearly afresh: ", join(fresh, ", ", 3), ". Keep that model's sizes, or leave it out."));
  }
  inform("Loaded ", loaded, " of ", own.size(), " tensors from ", source);
  if (!fresh.empty()) warn("not loaded, so starting from fresh values: ", join(fresh, ", ", 8));
  if (!unused.empty()) warn("in ", source, " but not in this network: ", join(unused, ", ", 8));
}

void Model::start_lora(const Checkpoint& start) {
  const ParentWeights parent = ParentWeights::of(start, *_recipe.extensions, cache_dir_of(settings()));
  const SafetensorsFile file = upgraded_tensors(*_recipe.family, parent.record.plugin_version, parent.file);
  const bool has_adapters = start.manifest().differs_from.has_value();
  if (has_adapters) {
    for (const auto& [name, tensor] : tensors()) {
      if (file.fits(name, tensor)) file.read_into(name, tensor);
    }
  } else {
    inherit_weights(file, start.name());
  }
  const auto lora = std::make_shared<Lora>(*_task, _recipe, parent, file);
  if (has_adapters && !lora->go_on_from(upgraded_tensors(*_recipe.family, start), tensors())) {
    throw InputError(cat(
        "trainer.lora: ", start.name(), " has other adapters or sizes than this run would have. To train ",
        "them further, give the settings that 'zoo info' shows for it. To add new ones, merge it first ",
        "with 'zoo export'."));
  }
  _lora = lora;
}

void Model::load_average(const std::vector<Checkpoint>& checkpoints) const {
  if (!_members.empty() || _task->traits().grows) {
    throw InputError("ensembles and trees have no weights that could be averaged. See --ensemble.");
  }
  for (const Checkpoint& checkpoint : checkpoints) {
    if (upgraded_assets(*_recipe.family, checkpoint) != _assets) {
      throw InputError(cat(checkpoint.place().native(), " has other vocabularies or statistics than ",
                           checkpoints.front().place().native(), ", so their weights cannot be averaged."));
    }
    load_weights(checkpoint);  // Checks every name and shape, and leaves the last one's counters.
  }
  std::vector<SafetensorsFile> files;
  files.reserve(checkpoints.size());
  for (const Checkpoint& checkpoint : checkpoints) {
    files.push_back(saved_values(checkpoint));
  }
  for (const auto& [name, tensor] : saved_tensors()) {
    if (!tensor.is_floating_point()) continue;
    const at::Tensor sum = at::zeros(tensor.sizes(), at::kDouble);
    for (const SafetensorsFile& file : files) sum.add_(file.read(name));
    tensor.detach().copy_(sum.div_(static_cast<double>(files.size())));
  }
}

bool Model::is_finite() const {
  const auto sum = [](const at::Tensor& tensor) { return tensor.detach().sum().item<double>(); };
  // A buffer may be infinite on purpose, as an attention mask is.
  return std::ranges::all_of(_task->network().parameters(),
                             [&](const auto& tensor) { return std::isfinite(sum(tensor)); }) &&
         std::ranges::none_of(_task->network().buffers(),
                              [&](const auto& tensor) { return std::isnan(sum(tensor)); });
}

Manifest Model::save(CheckpointWriter& writer) const {
  writer.add_streamed(Checkpoint::weights_file,
                      [&](const ByteSink& sink) { write_safetensors(saved_tensors(), sink); });
  Manifest manifest = save_without_weights(writer);
  if (_lora) manifest.differs_from = _lora->parent().record;
  return manifest;
}

Manifest Model::save_without_weights(CheckpointWriter& writer) const {
  Manifest manifest{.model = _recipe.name,
                    .family = _recipe.family->spec.name,
                    .plugin = _recipe.family->plugin,
                    .plugin_version = _recipe.family->plugin_version};
  if (settings().has("trainer.init_from")) {
    const std::string& parent = settings().text("trainer.init_from");
    const bool is_name = _recipe.extensions->names_model(parent) || is_on_hub(parent) ||
                         parent.find("@sha256:") != std::string::npos;
    manifest.parents = {is_name ? parent : fs::absolute(parent).native()};
  }
  writer.add(Checkpoint::settings_file, to_yaml(_recipe.name, settings(), false));
  for (const auto& [name, bytes] : _assets) {
    writer.add(name, bytes);
    manifest.assets.push_back(name);
  }
  return manifest;
}

}  // namespace zoo
