#include "core/model/lora.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memory/allocator.h"
#include "core/model/upgrade.h"
#include "core/model/weight_names.h"
#include "core/settings/weight_settings.h"
#include "zoo/device.h"
#include "zoo/text.h"
#include "zoo/weights.h"

namespace zoo {
namespace {

constexpr const char* down_name = "lora_a";
constexpr const char* up_name = "lora_b";
constexpr const char* scale_name = "lora_scale";
constexpr const char* first_row_name = "lora_first_row";

std::string owner_of(const std::string& name) {
  return name.substr(0, name.rfind('.'));
}

std::string last_part(const std::string& name) {
  return name.substr(name.rfind('.') + 1);
}

bool is_of_adapter(const std::string& tensor) {
  const std::string kind = last_part(tensor);
  return kind == down_name || kind == up_name || kind == scale_name || kind == first_row_name;
}

/// Where an adapter can go: a layer, or one of its parts.
struct AdapterSite {
  std::string name;
  std::string weight_name;
  torch::nn::Module* module;
  AdaptableLayer* layer;
  std::optional<std::size_t> part;
};

std::vector<AdapterSite> find_sites(const torch::nn::Module& network) {
  const auto modules = network.named_modules("", /*include_self=*/false);
  std::map<const void*, std::set<const AdaptableLayer*>> users_of_weight;
  for (const auto& item : modules) {
    const auto* layer = dynamic_cast<const AdaptableLayer*>(item.value().get());
    if (layer != nullptr) users_of_weight[layer->weight.unsafeGetTensorImpl()].insert(layer);
  }
  std::vector<AdapterSite> sites;
  for (const auto& item : modules) {
    torch::nn::Module* module = item.value().get();
    auto* layer = dynamic_cast<AdaptableLayer*>(module);
    // Merging into a shared weight would change its other users too.
    if (layer == nullptr || !module->named_parameters(/*recurse=*/false).contains("weight") ||
        users_of_weight.at(layer->weight.unsafeGetTensorImpl()).size() > 1) {
      continue;
    }
    const std::string weight_name = item.key() + ".weight";
    if (layer->parts.empty()) sites.push_back({item.key(), weight_name, module, layer, std::nullopt});
    for (std::size_t part = 0; part < layer->parts.size(); ++part) {
      sites.push_back({cat(item.key(), '.', layer->parts[part]), weight_name, module, layer, part});
    }
  }
  return sites;
}

void choose_sites(std::vector<AdapterSite>& sites, const std::vector<std::string>& patterns) {
  if (patterns.empty()) {
    const auto is_in_block = [](const AdapterSite& site) { return site.layer->is_in_block; };
    if (std::ranges::any_of(sites, is_in_block)) std::erase_if(sites, std::not_fn(is_in_block));
    return;
  }
  std::vector<std::string> names;
  names.reserve(sites.size());
  for (const AdapterSite& site : sites) names.push_back(site.name);
  const std::set<std::string> chosen =
      require_names(patterns, names, "trainer.lora_layers", "layer that can be adapted");
  std::erase_if(sites, [&](const AdapterSite& site) { return !chosen.contains(site.name); });
}

std::set<std::string> find_unfrozen(const std::vector<std::string>& patterns,
                                    const std::vector<std::string>& names,
                                    const std::set<std::string>& frozen) {
  std::set<std::string> unfrozen;
  for (const std::string& pattern : patterns) {
    std::set<std::string> own = require_names({pattern}, names, "trainer.unfreeze", "weight");
    std::erase_if(own, [&](const std::string& name) { return frozen.contains(name); });
    if (own.empty()) {
      throw InputError(
          cat("trainer.unfreeze: ", quote(pattern),
              " has no effect, since trainer.freeze or the model itself keeps its weights fixed."));
    }
    unfrozen.merge(own);
  }
  return unfrozen;
}

/// It starts as peft's do: with no effect, since `up` is zero.
void attach_adapter(const AdapterSite& site, std::int64_t rank, double scale) {
  AdaptableLayer& layer = *site.layer;
  const std::int64_t inputs = layer.weight.size(1);
  const std::int64_t rows = layer.weight.size(0) / (site.part ? std::ssize(layer.parts) : 1);
  const std::int64_t first_row = rows * static_cast<std::int64_t>(site.part.value_or(0));
  // A layer with two names comes twice.
  if (std::ranges::count(layer.adapters, first_row, &LowRankAdapter::first_row) > 0) return;

  torch::nn::Module& holder = site.part ? *site.module->register_module(layer.parts[*site.part],
                                                                        std::make_shared<torch::nn::Module>())
                                        : *site.module;
  const double bound = 1 / std::sqrt(inputs);
  const at::Tensor down = to_device(at::empty({rank, inputs}).uniform_(-bound, bound));
  const at::Tensor up = to_device(at::zeros({rows, rank}));
  holder.register_parameter(down_name, down);
  holder.register_parameter(up_name, up);
  holder.register_buffer(scale_name, to_device(at::full({1}, scale, at::kFloat)));
  holder.register_buffer(first_row_name, to_device(at::full({1}, first_row, at::kLong)));
  layer.adapters.push_back({down, up, first_row, scale});
}

/// A parent's tensors, with a difference laid over them.
class MergedTensors {
 public:
  MergedTensors(SafetensorsFile parent, SafetensorsFile difference)
      : _parent(std::move(parent)), _difference(std::move(difference)), _stand_ins(_parent.stand_ins()) {
    for (auto& [name, stand_in] : _difference.stand_ins()) {
      if (!is_of_adapter(name)) _stand_ins[name] = stand_in;
    }
    for (const auto& [name, entry] : _difference.entries()) {
      if (last_part(name) != down_name) continue;
      const std::string adapter = owner_of(name);
      const std::string weight = adapter + ".weight";
      const std::string merged_into = _stand_ins.contains(weight) ? weight : owner_of(adapter) + ".weight";
      TORCH_CHECK(_stand_ins.contains(merged_into), "no weight belongs to the adapter ", quote(adapter), ".");
      _adapters[merged_into].push_back(adapter);
    }
  }

  const NamedTensors& stand_ins() const { return _stand_ins; }

  at::Tensor read(const std::string& name) const {
    at::Tensor tensor = (_difference.entries().contains(name) ? _difference : _parent).read(name);
    if (!_adapters.contains(name)) return tensor;
    for (const std::string& adapter : _adapters.at(name)) {
      const auto part = [&](const char* ending) { return _difference.read(cat(adapter, '.', ending)); };
      const at::Tensor up = part(up_name);
      tensor.narrow(0, part(first_row_name).item<std::int64_t>(), up.size(0))
          .addmm_(up, part(down_name), /*beta=*/1, part(scale_name).item<double>());
    }
    return tensor;
  }

 private:
  SafetensorsFile _parent;
  SafetensorsFile _difference;
  NamedTensors _stand_ins;
  std::map<std::string, std::vector<std::string>> _adapters;  // By the name of their weight.
};

}  // namespace

AdaptableLayer::~AdaptableLayer() = default;

Lora::Lora(Task& task, const Recipe& recipe, ParentWeights parent, const SafetensorsFile& parents_tensors)
    : _parent(std::move(parent)) {
  const auto settings = read_settings<WeightSettings>(recipe.settings);
  const auto parameters = task.network().named_parameters();
  for (const auto& item : parameters) {
    if (parents_tensors.fits(item.key(), item.value())) _in_parent.insert(item.key());
  }
  const std::vector<std::string> names = parameters.keys();
  std::set<std::string> frozen = match_names(settings.frozen, names);
  frozen.merge(match_names(settings.always_frozen, names));
  for (const auto& item : parameters) {
    if (!item.value().requires_grad()) frozen.insert(item.key());
  }
  const std::set<std::string> unfrozen = find_unfrozen(settings.unfrozen, names, frozen);

  std::vector<AdapterSite> sites = find_sites(task.network());
  if (sites.empty()) {
    throw InputError(cat("trainer.lora: ", recipe.name,
                         " is not built on the linear layers that take adapters. ",
                         "Leave it out; trainer.freeze also trains only a part of a model."));
  }
  std::erase_if(sites, [&](const AdapterSite& site) {
    return !_in_parent.contains(site.weight_name) || frozen.contains(site.weight_name) ||
           unfrozen.contains(site.weight_name);
  });
  if (sites.empty()) {
    throw InputError("trainer.lora: each linear layer is frozen or trained whole, so none is left to adapt.");
  }
  choose_sites(sites, settings.lora_layers);
  std::set<std::string> adapted_layers;
  const std::int64_t rank = settings.lora_rank.value_or(1);
  for (const AdapterSite& site : sites) {
    attach_adapter(site, rank, settings.lora_alpha ? *settings.lora_alpha / static_cast<double>(rank) : 2);
    adapted_layers.insert(owner_of(site.weight_name));
  }

  // A head is the task's own, even where the parent has one that fits.
  const std::vector<std::string> heads = task.traits().replaceable;
  const auto is_of_head = [&](const std::string& name) {
    return !adapted_layers.contains(owner_of(name)) &&
           std::ranges::any_of(heads, [&](const std::string& start) { return name.starts_with(start); });
  };
  std::set<const void*> trained_whole;  // By any of its names.
  for (const auto& item : parameters) {
    const std::string& name = item.key();
    if (!_in_parent.contains(name) || unfrozen.contains(name) || is_of_head(name)) {
      trained_whole.insert(item.value().unsafeGetTensorImpl());
    }
  }
  for (const auto& item : parameters) {
    if (trained_whole.contains(item.value().unsafeGetTensorImpl())) continue;
    item.value().set_requires_grad(false);
    _unchanged.insert(item.key());
  }
}

NamedTensors Lora::difference(NamedTensors tensors) const {
  for (const std::string& name : _unchanged) tensors.erase(name);
  return tensors;
}

bool Lora::go_on_from(const SafetensorsFile& earlier, const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    if (!earlier.entries().contains(name) && !_in_parent.contains(name)) return false;
  }
  for (const auto& [name, entry] : earlier.entries()) {
    const auto own = tensors.find(name);
    if (own == tensors.end() || !earlier.fits(name, own->second)) return false;
    if (last_part(name) == scale_name && !earlier.read(name).equal(own->second.cpu())) return false;
  }
  for (const auto& [name, entry] : earlier.entries()) {
    earlier.read_into(name, tensors.at(name));
    _unchanged.erase(name);
  }
  return true;
}

SafetensorsFile whole_weights(const Recipe& recipe, const Checkpoint& checkpoint) {
  SafetensorsFile own = upgraded_tensors(*recipe.family, checkpoint);
  if (!checkpoint.manifest().differs_from) return own;
  const fs::path cache_dir = cache_dir_of(recipe.settings);
  const ParentWeights parent = ParentWeights::of(checkpoint, *recipe.extensions, cache_dir);
  require_space(cache_dir, parent.file.bytes);
  const auto file = std::make_shared<const File>(File::temporary(cache_dir));
  const std::string name = checkpoint.place() / Checkpoint::weights_file;
  try {
    const MergedTensors merged(upgraded_tensors(*recipe.family, parent.record.plugin_version, parent.file),
                               std::move(own));
    write_safetensors(
        merged.stand_ins(), [&](std::string_view bytes) { file->write(bytes); },
        [&](const std::string& tensor) { return merged.read(tensor); });
  } catch (const c10::Error& error) {
    throw InputError(cat(name, " does not fit its parent: ", error.what_without_backtrace()));
  }
  release_tensor_cache();
  return SafetensorsFile(FilePart{.file = file, .bytes = file->size(), .name = name});
}

}  // namespace zoo
