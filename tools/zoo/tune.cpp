#include "tools/api/tune/tune.h"
#include "core/base/format.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "tools/zoo/requests.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

void print_search(const tune::Search& search, const fs::path& folder, bool as_json) {
  const tune::Trial& best = *search.ranking()[0];
  const fs::path config = folder / "best.yaml";
  Json json = search.json();
  json["best"] = {{"name", best.name},
                  {"values", best.values},
                  {"scores", best.rounds.back()},
                  {"config", config.native()},
                  {"model", (folder / "best").native()}};
  print(as_json
            ? to_text(json, 2)
            : cat(format_table(search.table()), "\nThe best is ", best.name,
                  ". It was picked by this score, so expect a little less on new data.\n",
                  format_table({{"Config", config.native()}, {"Model", (folder / "best").native()}}, "  ")));
}

}  // namespace

int run_tune(const Arguments& arguments, api::Runtime& runtime) {
  api::TrainRequest training = train_request(arguments);
  if (training.resumes &&
      (!training.words.empty() || training.uses_demo || arguments.has("trials") || arguments.has("rounds"))) {
    throw InputError("--resume takes the search as it was planned. Give only -o and run-time flags.");
  }
  const Settings own = checked_options(arguments,
                                       {Setting::integer("trials", "18", "").at_least(1).at_most(10'000),
                                        Setting::integer("rounds", "3", "").at_least(1).at_most(8)},
                                       training.problems);
  const std::string folder = training.run.value_or("");
  if (const auto search = api::search_settings(
          runtime, {training, own.integer("trials"), static_cast<std::size_t>(own.integer("rounds"))})) {
    print_search(*search, folder, arguments.has("json"));
    return 0;
  }
  inform("Stopped. To go on: zoo tune --resume -o ", shell_word(folder));
  return 128 + Session::current().signal();
}

}  // namespace zoo::cli
