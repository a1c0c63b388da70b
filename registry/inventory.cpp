#include "registry/inventory.h"

#include <algorithm>
#include <array>

#include "core/base/format.h"
#include "core/import/hub_cache.h"
#include "core/settings/builder.h"
#include "core/store/store.h"
#include "zoo/log.h"

namespace zoo {
namespace {

using enum InventoryItem::State;

constexpr std::size_t short_digest_bytes = std::string_view("sha256:").size() + 12;

/// One bad model never hides the others.
template <typename Step>
void note_any_problem(InventoryItem& item, const Step& step) {
  try {
    step();
  } catch (const std::exception& error) {
    item.state = Unusable;
    item.problem = error.what();
  }
}

void look_for_weights(const ListedModel& model, InventoryItem& item) {
  item.state = Ready;
  if (model.is_shipped) {
    item.weights = "shipped";
  } else if (is_on_hub(model.source)) {
    item.weights = "hub";
    if (!CachedHubModel(model.source).looks_complete()) item.state = Download;
  } else {
    item.weights = "local";
    const std::optional<ModelName> name = ModelName::match(model.source);
    if (fs::exists(model.source) || (name && !Store().find(*name).empty())) return;
    throw InputError(cat("it starts from ", model.source, ", which is not here."));
  }
}

InventoryItem registered_item(const ListedModel& model, const Listing& listing) {
  InventoryItem item{.name = model.name,
                     .family = model.family,
                     .plugin = model.plugin,
                     .summary = model.summary,
                     .task = listing.tasks.at(model.family),
                     .terms = model.terms,
                     .source = model.source,
                     .bytes = model.download_bytes};
  if (!model.source.empty()) note_any_problem(item, [&] { look_for_weights(model, item); });
  return item;
}

void describe_stored(const Checkpoint& model, const Listing& listing, InventoryItem& item) {
  const Manifest& manifest = model.manifest();
  item.family = manifest.family;
  item.plugin = manifest.plugin;
  item.terms = terms_of(model, listing);
  item.summary += ", " + manifest.model;
  if (!manifest.scores.empty()) {
    const auto& [metric, value] = *manifest.scores.begin();
    item.summary += cat(", ", metric, ' ', format_number(value));
  }
  for (const auto& [name, file] : manifest.files) item.bytes += model.unverified(name).bytes;
  if (!listing.tasks.contains(manifest.family)) {
    throw InputError(cat("it needs the plugin ", quote(manifest.plugin), ", version ",
                         manifest.plugin_version, ". Install that with 'zoo plugins add FILE'."));
  }
  item.task = listing.tasks.at(manifest.family);
}

InventoryItem stored_item(const Store& store, const StoredModel& model, const Listing& listing) {
  const std::string short_digest = model.name.digest.substr(0, short_digest_bytes);
  ModelName name = model.name;
  name.digest = name.tag.empty() ? short_digest : "";
  InventoryItem item{.name = name.text(),
                     .summary = name.tag.empty() ? "Stored, untagged" : "Stored as " + short_digest,
                     .state = Ready,
                     .weights = "stored",
                     .digest = model.name.digest};
  note_any_problem(item, [&] { describe_stored(store.open(model), listing, item); });
  return item;
}

}  // namespace

const char* name_of(InventoryItem::State state) {
  constexpr std::array names{"ready", "download", "recipe", "unusable"};
  return names.at(static_cast<std::size_t>(state));
}

void to_json(Json& json, const InventoryItem& item) {
  json = {{"name", item.name},
          {"family", item.family},
          {"plugin", item.plugin},
          {"summary", item.summary},
          {"state", name_of(item.state)},
          {"task", item.task},
          {"languages", item.terms.languages},
          {"licence", item.terms.licence},
          {"weights", item.weights},
          {"source", item.source},
          {"bytes", item.bytes > 0 ? Json(item.bytes) : Json()},
          {"digest", item.digest},
          {"problem", item.problem}};
}

std::vector<InventoryItem> take_inventory(const Listing& listing) {
  std::vector<InventoryItem> items;
  items.reserve(listing.models.size());
  for (const ListedModel& model : listing.models) items.push_back(registered_item(model, listing));
  try {
    const Store store;
    for (const StoredModel& model : store.list()) items.push_back(stored_item(store, model, listing));
  } catch (const std::exception& error) {
    warn("the stored models are left out: ", error.what());
  }
  std::ranges::stable_sort(items, {}, &InventoryItem::name);
  return items;
}

const ListedModel* find_pretrained(const std::string& model, const Listing& listing) {
  const auto without_revision = [](const std::string& source) { return source.substr(0, source.find('@')); };
  const auto found = std::ranges::find_if(listing.models, [&](const ListedModel& listed) {
    if (listed.source.empty()) return false;
    // A YAML preset's own terms need not be those of the hub's model.
    const bool has_own_terms =
        !listed.terms_of_runs.languages.empty() || !listed.terms_of_runs.licence.empty();
    return listed.name == model ||
           (is_on_hub(model) && !has_own_terms && without_revision(listed.source) == without_revision(model));
  });
  return found == listing.models.end() ? nullptr : &*found;
}

Terms terms_of(const Checkpoint& model, const Listing& listing) {
  const Manifest& manifest = model.manifest();
  const auto preset = std::ranges::find(listing.models, manifest.model, &ListedModel::name);
  const bool has_preset = preset != listing.models.end();
  if (has_preset && preset->source == preset->name && manifest.step == 0 && manifest.inputs.empty()) {
    return preset->terms;  // It is the shipped model itself.
  }
  Terms terms = has_preset && !model.is_imported() ? preset->terms_of_runs : Terms();
  const ListedModel* parent =
      manifest.parents.size() == 1 ? find_pretrained(manifest.parents[0], listing) : nullptr;
  if (parent != nullptr) {
    terms.complete_from(model.is_imported() ? parent->terms : Terms{.licence = parent->terms.licence});
  }
  return terms;
}

}  // namespace zoo
