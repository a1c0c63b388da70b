#include <set>

#include "core/checkpoint/checkpoint.h"
#include "core/metrics/scoreboard.h"
#include "core/model/resolve.h"
#include "core/settings/declarations.h"
#include "core/store/pack.h"
#include "core/store/store.h"
#include "registry/installer.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/list.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

using Candidates = std::set<std::string>;

/// That of the first word that names a model or a run.
const FamilySpec* family_among(std::span<const std::string> words, const Catalogue& catalogue) {
  for (const std::string& word : words) {
    if (const Preset* preset = catalogue.find_preset(word)) return &catalogue.recipe(*preset).family->spec;
    const FamilySpec* family = nullptr;
    Problems not_a_model;
    not_a_model.attempt([&] {
      const std::optional<ModelName> name = ModelName::match(word);
      const std::vector<StoredModel> stored = name ? Store().find(*name) : std::vector<StoredModel>();
      const auto open_path = [&] { return is_pack(word) ? open_pack(word) : Checkpoint::open_model(word); };
      const Checkpoint model = stored.empty() ? open_path() : Store().open(stored[0]);
      family = &catalogue.recipe(model.manifest()).family->spec;
    });
    if (family != nullptr) return family;
  }
  return nullptr;
}

std::vector<Setting> settings_for(const Command& command, const FamilySpec* family) {
  std::vector<Setting> settings = command.computes ? runtime_flags() : std::vector<Setting>();
  if (family == nullptr || !command.computes) return settings;
  const bool trains = command.name == "train" || command.name == "tune";
  for (const Setting& setting : model_settings(*family)) {
    if (trains || setting.scope == Scope::Inference || setting.scope == Scope::Files) {
      settings.push_back(setting);
    }
  }
  if (!trains) std::ranges::copy(inference_flags(*family), std::back_inserter(settings));
  return settings;
}

Candidates values_of(const std::string& key, const std::vector<Setting>& settings, const FamilySpec* family,
                     const Extensions& extensions) {
  Candidates values;
  for (const Setting& setting : settings) {
    if (setting.key != key) continue;
    values.insert(setting.choices.begin(), setting.choices.end());
    if (setting.type == Setting::Type::Boolean) values = {"true", "false"};
  }
  for (const MetricSpec& metric : extensions.metrics) {
    const bool takes_metric = key == "metrics" || key == "trainer.metrics" || key == "trainer.monitor";
    if (takes_metric && family != nullptr && suits(metric, family->outputs)) values.insert(metric.name);
  }
  for (const Loss& loss : extensions.losses) {
    if (key == "trainer.loss") values.insert(loss.name);
  }
  return values;
}

Candidates stored_names() {
  Candidates names;
  Problems damage;
  damage.attempt([&] {
    for (StoredModel& model : Store().list()) {
      model.name.digest.clear();
      if (!model.name.tag.empty()) names.insert(model.name.text());
    }
  });
  return names;
}

Candidates filter_values(const std::string& filter, const Catalogue& catalogue) {
  if (filter == "--state") return {listed_states.begin(), listed_states.end()};
  Candidates values;
  const Listing listing = catalogue.whole_listing();
  for (const ListedModel& model : listing.models) {
    if (filter == "--task") values.insert(listing.tasks.at(model.family));
    if (filter == "--licence") values.insert(model.terms.licence);
    if (filter == "--language") values.insert(model.terms.languages.begin(), model.terms.languages.end());
  }
  values.erase("");
  return values;
}

/// For a word that is neither a flag nor a flag's value. `before` starts with the command.
Candidates plain_words(const Command& command, std::span<const std::string> before, const std::string& typed,
                       const Catalogue& catalogue) {
  const bool is_first = before.size() == 1;
  Candidates names;
  if (command.name == "remove") return stored_names();
  if (command.name == "plugins") {
    if (is_first) return {"add", "remove"};
    for (const PluginReport& plugin : catalogue.plugins()) {
      if (before[1] == "remove" && is_installed(plugin)) names.insert(installed_name(plugin));
    }
    return names;
  }
  const bool takes_several = command.arguments.find("MODEL...") != std::string::npos;
  if (!is_first && !takes_several && command.name != "add" && command.name != "push") return names;
  // Before the first letter, a MODEL is more likely a folder.
  const bool offers_models = command.arguments.find("MODEL") != std::string::npos && !typed.empty();
  if (offers_models) names = stored_names();
  for (const ListedModel& model : catalogue.listing()) {
    if (command.arguments.starts_with("NAME") || (offers_models && !model.source.empty())) {
      names.insert(model.name);
    }
  }
  return names;
}

/// Bash cuts team/churn:v1 in three. Returns how much of the last word lies before the part that it replaces.
std::size_t rejoin_tags(std::vector<std::string>& words) {
  std::vector<std::string> joined;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool continues = i > 0 && (words[i] == ":" || words[i - 1] == ":");
    if (!continues) joined.emplace_back();
    kept = joined.back().size() + (words[i] == ":" ? 1 : 0);
    joined.back() += words[i];
  }
  words = std::move(joined);
  return kept;
}

/// For the word after `before`. With none, the shell offers files.
Candidates candidates_after(std::span<const std::string> before, const std::string& typed,
                            const Catalogue& catalogue) {
  Candidates candidates;
  const auto command =
      before.empty() ? commands().end() : std::ranges::find(commands(), before[0], &Command::name);
  if (command == commands().end()) {
    for (const Command& one : commands()) candidates.insert(one.name);
    return candidates;
  }
  const FamilySpec* family = family_among(before.subspan(1), catalogue);
  const std::vector<Setting> settings = settings_for(*command, family);
  if (typed.starts_with('-')) {
    for (const Option& option : command->options) candidates.insert("--" + option.name);
    for (const Setting& setting : settings) candidates.insert("--" + setting.key);
    return candidates;
  }
  if (before.back() == "=") before = before.first(before.size() - 1);  // The shell cuts --key=value in three.
  if (command->name == "list") return filter_values(before.back(), catalogue);
  if (before.back().starts_with("--")) {
    return values_of(before.back().substr(2), settings, family, catalogue.extensions());
  }
  return plain_words(*command, before, typed, catalogue);
}

}  // namespace

int run_complete(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  std::vector<std::string> words = arguments.plain;
  if (words.empty() || words.back() == "=") words.emplace_back();
  const std::size_t kept = rejoin_tags(words);
  std::string lines;
  for (const std::string& candidate :
       candidates_after(std::span(words).first(words.size() - 1), words.back(), catalogue)) {
    if (candidate.starts_with(words.back())) lines += candidate.substr(kept) + '\n';
  }
  print(lines);
  return 0;
}

}  // namespace zoo::cli
