#include "core/device/ranks.h"
#include "core/settings/value.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/job.h"
#include "tools/zoo/requests.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

void print_settings(const Recipe& recipe, bool as_json) {
  Json json{{"name", recipe.name}};
  for (const Settings::Entry& entry : recipe.settings.entries()) {
    if (!is_in_force(recipe.settings, entry.setting)) continue;
    json["settings"][entry.setting.key] = {{"value", spell(entry)}, {"origin", entry.origin.place}};
  }
  print(as_json ? to_text(json, 2) : to_yaml(recipe.name, recipe.settings, true));
  inform("The settings and paths are in order; what depends on the data is checked when training starts.");
}

Outcome train_as_rank(const Arguments& arguments, api::Runtime& runtime) {
  const bool as_json = arguments.has("json");
  if (arguments.has("dry-run")) {
    const Recipe recipe = api::plan_training(runtime, train_request(arguments));
    if (ranks().is_leader()) print_settings(recipe, as_json);
    return {};
  }
  const RunSummary summary = api::train(runtime, train_request(arguments));
  const bool has_failed = summary.status == RunSummary::Status::Failed;
  if (has_failed) log(Severity::Error, summary.reason);
  if (as_json) inform(summary.text());
  if (ranks().is_leader()) print(as_json ? to_text(summary.json(), 2) : summary.text());
  return {summary.exit_code(), has_failed ? summary.reason : ""};
}

}  // namespace

int run_train(const Arguments& arguments, api::Runtime& runtime) {
  return run_as_job([&] { return train_as_rank(arguments, runtime); });
}

}  // namespace zoo::cli
