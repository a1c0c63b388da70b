#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "registry/listing.h"

namespace zoo {

class Checkpoint;

/// A line of `zoo list`: a registered name or a stored model, as it stands on this machine now.
struct InventoryItem {
  enum class State : std::uint8_t { Ready, Download, Recipe, Unusable };

  std::string name;
  std::string family;
  std::string plugin;
  std::string summary;
  State state = State::Recipe;
  std::string task;
  Terms terms;
  std::string weights;      ///< "shipped", "hub", "stored", "local", or empty for a recipe.
  std::string source;       ///< The MODEL that a registered name stands for.
  std::uint64_t bytes = 0;  ///< Of its download, or in the store. 0 if that is not known.
  std::string digest;       ///< Of a stored model.
  std::string problem;      ///< Why it is unusable.
};

const char* name_of(InventoryItem::State state);
void to_json(Json& json, const InventoryItem& item);

/// By name. It looks at the hub's cache and the store, but reads no weights and needs no network.
std::vector<InventoryItem> take_inventory(const Listing& listing);

/// The registered name whose weights this MODEL is, at any revision. Null if there is none.
const ListedModel* find_pretrained(const std::string& model, const Listing& listing);

/// What the presets that it descends from make known. Fine-tuning keeps a licence, but may change the
/// languages.
Terms terms_of(const Checkpoint& model, const Listing& listing);

}  // namespace zoo
