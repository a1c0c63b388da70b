#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "core/base/format.h"
#include "core/base/json.h"
#include "core/export/export.h"
#include "core/export/inverse.h"
#include "core/export/new_folder.h"
#include "core/import/import.h"
#include "core/model/lora.h"
#include "core/model/upgrade.h"
#include "core/recipe/defaults.h"
#include "core/settings/builder.h"
#include "core/settings/value.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr int most_generations = 100;
constexpr const char* original_cure =
    " If it descends from a Hugging Face model, name that with --original hf:OWNER/NAME or a folder.";

/// What transformers reads, whether an importer does or not.
constexpr std::array companion_files{"generation_config.json",
                                     "preprocessor_config.json",
                                     "processor_config.json",
                                     "tokenizer.json",
                                     "tokenizer_config.json",
                                     "special_tokens_map.json",
                                     "added_tokens.json",
                                     "vocab.json",
                                     "merges.txt",
                                     "normalizer.json",
                                     "spiece.model"};

/// A name in `zoo list` stands for its model on the hub.
std::string behind_preset(const std::string& model, const Extensions& extensions) {
  return extensions.pretrained.contains(model) ? extensions.pretrained.at(model) : model;
}

bool is_hugging_face(const std::string& model) {
  return is_foreign(model) && !is_zip_file(model);
}

/// The Hugging Face model that its parents lead to.
std::string find_original(const SavedModel& saved) {
  const Extensions& extensions = *saved.recipe.extensions;
  Checkpoint model = saved.checkpoint;
  for (int generation = 0; generation < most_generations && !model.manifest().parents.empty(); ++generation) {
    const Manifest& manifest = model.manifest();
    std::string parent = behind_preset(
        manifest.differs_from ? manifest.differs_from->name : manifest.parents.back(), extensions);
    if (is_hugging_face(parent)) return parent;
    if (model.is_imported() && is_zip_file(parent)) break;
    try {
      model = open_model(parent, extensions, cache_dir_of(saved.recipe.settings));
    } catch (const InputError& error) {
      throw InputError(cat("it was made from ", printable(parent), ", which cannot be opened: ", error.what(),
                           original_cure));
    }
  }
  throw InputError(
      cat("it was not fine-tuned from an imported model, so it has no such form.", original_cure));
}

const Exporter& exporter_of(const Importer& importer, const Extensions& extensions) {
  if (importer.exporter) return *importer.exporter;
  std::vector<std::string> known;
  for (const Importer& other : extensions.importers) {
    if (other.exporter) known.push_back(other.model_type);
  }
  throw InputError(cat("the model_type ", quote(importer.model_type),
                       " is only read. These are written too: ", join(known), '.'));
}

/// The original's config and tokenizer are copied, so they must hold for this model too.
void require_same_design(const SavedModel& saved, const ImportedModel& original, const Exporter& exporter,
                         const std::string& name) {
  const FamilyEntry& family = *saved.recipe.family;
  if (!original.name.starts_with(family.spec.name + '.')) {
    throw InputError(cat(name, " is not of the ", family.spec.name, " family."));
  }
  const Settings settings = resolve_preset(family.spec, {.name = name, .values = original.values});
  for (const Settings::Entry& theirs : settings.entries()) {
    const Setting& setting = theirs.setting;
    const Settings::Entry& ours = saved.recipe.settings.entry(setting.key);
    if (setting.scope == Scope::Architecture && setting.key != "trainer.always_frozen" &&
        is_in_force(settings, setting) && !same_value(ours, theirs)) {
      throw InputError(
          cat("its ", setting.key, " is ", spell(ours), ", and that of ", name, " is ", spell(theirs), '.'));
    }
  }
  const Assets assets = upgraded_assets(family, saved.checkpoint);
  for (const auto& [asset, bytes] : original.assets) {
    const bool is_same = assets.contains(asset) && assets.at(asset) == bytes;
    if (!is_same && std::ranges::count(exporter.learnt_assets, asset) == 0) {
      throw InputError(cat("its ", asset, " is not that of ", name, '.'));
    }
  }
}

/// transformers would otherwise round the weights to the type that the original had.
std::string with_float32(const std::string& config_text) {
  Json config = Json::parse(config_text);
  for (const char* key : {"dtype", "torch_dtype"}) {
    if (config.contains(key)) config[key] = "float32";
  }
  return to_text(config, 2);
}

void write_folder(const fs::path& folder, const Assets& files, const NamedTensors& tensors) {
  for (const auto& [name, bytes] : files) {
    fs::create_directories((folder / name).parent_path());
    replace_file(folder / name, bytes);
  }
  AtomicFile weights(folder / "model.safetensors");
  write_safetensors(tensors, [&](std::string_view bytes) { weights.stream() << bytes; }, nullptr,
                    {{"format", "pt"}});
  weights.commit();
}

void write_like(const SavedModel& saved, const std::string& original, const fs::path& folder) {
  const Extensions& extensions = *saved.recipe.extensions;
  if (!is_hugging_face(original)) {
    throw InputError(cat("--original ", printable(original), " is no Hugging Face model."));
  }
  const std::unique_ptr<ModelSource> source = open_source(original, cache_dir_of(saved.recipe.settings));
  const Importer& importer = source->choose(extensions.importers);
  const Exporter& exporter = exporter_of(importer, extensions);
  Assets files{{"config.json", with_float32(source->file("config.json"))}};
  require_same_design(saved, describe_import(importer, *source, extensions.components, files), exporter,
                      source->name());
  for (const char* name : companion_files) {
    if (const std::optional<std::string> bytes = source->find_file(name)) files.emplace(name, *bytes);
  }
  source->conclude();
  if (!source->caveat().empty()) warn("the folder may lack some of the tokenizer's files.", source->caveat());

  const SafetensorsFile weights = whole_weights(saved.recipe, saved.checkpoint);
  NamedTensors tensors = weights.stand_ins();
  for (const auto& [name, tensor] : tensors) weights.map_into(name, tensor);
  ExportedModel model{saved.recipe.settings, tensors, files};
  if (exporter.adjust) exporter.adjust(model);

  const InvertedModel inverted = invert_import(importer, *source, extensions.components, tensors);
  if (!inverted.lost.empty()) {
    throw InputError(cat(source->name(), " has no place for what it has learnt in ",
                         join(inverted.lost, ", ", 4),
                         ". Fine-tune it again with those in trainer.freeze, or with trainer.lora."));
  }
  write_folder(folder, files, inverted.tensors);
}

}  // namespace

void export_hugging_face(const SavedModel& saved, const std::optional<std::string>& original,
                         const fs::path& folder) {
  const NewFolder output(folder);
  const auto refusal = [&](const std::string& why) {
    return InputError(cat(saved.checkpoint.name(), " cannot be written for Hugging Face: ", why));
  };
  try {
    write_like(saved, original ? behind_preset(*original, *saved.recipe.extensions) : find_original(saved),
               output.draft());
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const Json::exception& error) {
    throw refusal(cat("the original's JSON is not as expected: ", error.what()));
  }
  output.publish();
}

}  // namespace zoo
