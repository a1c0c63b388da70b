#include <set>

#include "core/checkpoint/checkpoint.h"
#include "core/metrics/scoreboard.h"
#include "core/model/resolve.h"
#include "core/settings/declarations.h"
#include "tools/zoo/engine.h"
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
    not_a_model.attempt(
        [&] { family = &catalogue.recipe("", Checkpoint::open_model(word).manifest().family).family->spec; });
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
  if (before.back().starts_with("--")) {
    return values_of(before.back().substr(2), settings, family, catalogue.extensions());
  }
  for (const ListedModel& model : before.size() == 1 ? catalogue.listing() : std::vector<ListedModel>()) {
    const bool needs_weights = command->arguments.starts_with("MODEL") || command->name == "serve";
    if (needs_weights ? !typed.empty() && catalogue.extensions().names_model(model.name)
                      : command->arguments.starts_with("NAME")) {
      candidates.insert(model.name);
    }
  }
  return candidates;
}

}  // namespace

int run_complete(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  std::vector<std::string> words = arguments.plain;
  if (words.empty() || words.back() == "=") words.emplace_back();
  std::string lines;
  for (const std::string& candidate :
       candidates_after(std::span(words).first(words.size() - 1), words.back(), catalogue)) {
    if (candidate.starts_with(words.back())) lines += candidate + '\n';
  }
  print(lines);
  return 0;
}

}  // namespace zoo::cli
