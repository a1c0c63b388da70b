// zoo add, remove, pack, push and pull.

#include "core/base/format.h"
#include "core/model/parent.h"
#include "core/oci/pull.h"
#include "core/oci/push.h"
#include "core/settings/builder.h"
#include "core/store/pack.h"
#include "core/train/run_folder.h"
#include "registry/preset_file.h"
#include "tools/api/models.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

std::string size_of(std::uint64_t bytes) {
  return format_bytes(static_cast<double>(bytes));
}

int print_outcome(const Arguments& arguments, const Json& json, const std::string& sentence) {
  print(arguments.has("json") ? to_text(json, 2) : sentence + '\n');
  return 0;
}

void warn_if_unfinished(const Checkpoint& model) {
  if (!model.is_folder()) return;
  const fs::path run = fs::canonical(model.place()).parent_path();
  if (!fs::exists(RunFolder::config_in(run)) || fs::exists(RunFolder::summary_in(run))) return;
  warn(run.native(), " is still training, or was killed. This is its model of step ",
       with_commas(model.manifest().step), '.');
}

Parcel parcel_of(const std::string& name, const Arguments& arguments, const Settings& flags,
                 const api::Runtime& runtime) {
  const api::ModelRequest request{name, {arguments.settings}};
  const Checkpoint model = api::find_checkpoint(runtime, request);
  warn_if_unfinished(model);
  std::map<std::string, Parcel::Item> more;
  if (const auto parent = parent_to_carry(model, runtime.catalogue().extensions(), cache_dir_of(flags))) {
    more[Checkpoint::parent_file] = {parent->file, parent->record.weights};
  }
  // The name stands for its parent under other settings of prediction, so those go along.
  if (const PresetFile* preset = runtime.catalogue().find_preset_file(name);
      preset != nullptr && !preset->for_inference().empty()) {
    const Recipe recipe = api::find_model(runtime, request, Use::Inspect).recipe;
    more[Checkpoint::settings_file] =
        Parcel::Item::of(Checkpoint::settings_file, to_yaml(recipe.name, recipe.settings, false));
  }
  return Parcel(model, std::move(more));
}

/// One that would then find the model that it is given to.
ModelName new_name(const std::string& text, const api::Runtime& runtime) {
  ModelName name = ModelName::parse(text);
  if (!name.digest.empty()) throw InputError(cat(text, ": a digest follows from the model. Give a tag."));
  if (is_on_hub(name.text()) || runtime.catalogue().find_preset(name.repository()) != nullptr) {
    throw InputError(cat(quote(name.repository()),
                         " already has a meaning as a MODEL. Choose another name, such as mine/", name.path,
                         '.'));
  }
  if (std::error_code ignored; fs::exists(text, ignored)) {
    warn("here ", text, " is also a path, which comes first. Write ", name.text(), " for the stored model.");
  }
  return name;
}

int add_model(const std::string& model, const ModelName& name, const Arguments& arguments,
              const Settings& flags, const api::Runtime& runtime) {
  const Parcel parcel = parcel_of(model, arguments, flags, runtime);
  const Artifact artifact = parcel.describe();
  const StoreWriter writer{Store()};
  const bool may_move = arguments.has("overwrite");
  if (!may_move) writer.require_free(name, Blob::of(artifact.text()));
  writer.add(parcel, artifact);
  const std::string digest = writer.name(name, artifact.text(), may_move).artifact.digest;
  return print_outcome(arguments, {{"name", name.text()}, {"digest", digest}},
                       cat("Added ", name.text(), '@', digest));
}

int print_traffic(const Arguments& arguments, const char* verb, ModelName name, const oci::Traffic& traffic) {
  const Json json{{"name", name.text()},
                  {"digest", traffic.digest},
                  {"transferred", traffic.moved},
                  {"skipped", traffic.kept},
                  {"bytes", traffic.bytes}};
  name.digest = traffic.digest;
  return print_outcome(
      arguments, json,
      cat(verb, ' ', name.text(), ": ", count_of(std::ssize(traffic.moved), "file"), ", ",
          size_of(traffic.bytes),
          traffic.kept.empty()
              ? ""
              : cat("; ", count_of(std::ssize(traffic.kept), "other was", "others were"), " there already")));
}

/// Each of the tags that a digest has, unless the name has a tag too.
std::vector<StoredModel> entries_named(const Store& store, const ModelName& name) {
  store.at(name);
  std::vector<StoredModel> found = store.find(name);
  if (name.tag.empty()) return found;
  std::erase_if(found, [&](const StoredModel& model) { return model.name.tag != name.tag; });
  if (found.empty()) {
    throw InputError(cat("the tag in ", name.text(), " does not name that digest. Give one of the two."));
  }
  return found;
}

}  // namespace

int run_add(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(2, 2);
  const Settings flags = start_plain_runtime(arguments, runtime);
  return add_model(arguments.plain[0], new_name(arguments.plain[1], runtime), arguments, flags, runtime);
}

int run_remove(const Arguments& arguments, api::Runtime& /*runtime*/) {
  arguments.require_words(arguments.has("untagged") ? 0 : 1, SIZE_MAX);
  const Store store;
  std::vector<StoredModel> models = arguments.has("untagged") ? store.list() : std::vector<StoredModel>();
  std::erase_if(models, [](const StoredModel& model) { return !model.name.tag.empty(); });
  Problems problems;
  for (const std::string& word : arguments.plain) {
    problems.attempt(
        [&] { std::ranges::copy(entries_named(store, ModelName::parse(word)), std::back_inserter(models)); });
  }
  problems.raise();

  const std::uint64_t freed = store.remove(models);
  std::vector<std::string> names;
  std::ranges::transform(models, std::back_inserter(names),
                         [](const StoredModel& model) { return model.name.text(); });
  return print_outcome(
      arguments, {{"removed", names}, {"freed_bytes", freed}},
      cat("Removed ", names.empty() ? "no model" : join(names), ", and freed ", size_of(freed)));
}

int run_pack(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 1);
  const fs::path output = arguments.value("output").value_or("");
  if (output.empty()) throw InputError("-o is missing: name the file to write, such as model.zoo.");
  if (fs::is_regular_file(output) && !fs::is_empty(output) && !is_pack(output) && output != "/dev/stdout") {
    throw InputError(output.native() + " exists and is not a pack. Choose another name.");
  }
  const Settings flags = start_plain_runtime(arguments, runtime);
  write_pack(parcel_of(arguments.plain[0], arguments, flags, runtime), output);
  if (output == "-" || output == "/dev/stdout" || !fs::is_regular_file(output)) return 0;
  const std::uint64_t bytes = fs::file_size(output);
  return print_outcome(arguments, {{"file", output.native()}, {"bytes", bytes}},
                       cat("Wrote ", output.native(), " (", size_of(bytes), ')'));
}

int run_push(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 2);
  const Settings flags = start_plain_runtime(arguments, runtime);
  oci::Repository repository(ModelName::parse(arguments.plain.back()), oci::Repository::Access::Push,
                             arguments.has("plain-http"));
  const Parcel parcel = parcel_of(arguments.plain[0], arguments, flags, runtime);
  return print_traffic(arguments, "Pushed", repository.name(),
                       oci::push(parcel, repository, arguments.has("overwrite"), cache_dir_of(flags)));
}

int run_pull(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 2);
  const Settings flags = start_plain_runtime(arguments, runtime);
  const std::string& source = arguments.plain[0];
  const bool is_renamed = arguments.plain.size() == 2;
  if (is_on_hub(source) || runtime.catalogue().find_preset(source) != nullptr) {
    if (arguments.has("plain-http")) throw InputError("--plain-http has no effect on a pretrained model.");
    if (is_renamed) {
      return add_model(source, new_name(arguments.plain[1], runtime), arguments, flags, runtime);
    }
    const Checkpoint model = api::find_checkpoint(runtime, {source, {arguments.settings}});
    return print_outcome(arguments, {{"name", source}, {"source", model.name()}},
                         cat(source, " is ready, and needs no network from now on"));
  }

  oci::Repository repository(ModelName::parse(source), oci::Repository::Access::Pull,
                             arguments.has("plain-http"));
  ModelName name = is_renamed ? new_name(arguments.plain[1], runtime) : repository.name();
  return print_traffic(arguments, "Pulled", name,
                       oci::pull(repository, Store(), name, arguments.has("overwrite"), cache_dir_of(flags)));
}

}  // namespace zoo::cli
