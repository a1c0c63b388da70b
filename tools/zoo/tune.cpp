#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "core/train/run_folder.h"
#include "tools/tune/planner.h"
#include "tools/tune/runner.h"
#include "tools/zoo/engine.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"
#include "zoo/table_reader.h"

namespace zoo::cli {
namespace {

using tune::Search;
using tune::Trial;

int report_search(const Search& search, const fs::path& folder, bool as_json) {
  std::string csv;
  for (std::vector<std::string> row : search.table()) {
    for (std::string& cell : row) cell = spreadsheet_cell(cell);
    csv += join(row, ",") + '\n';
  }
  replace_file(folder / "trials.csv", csv);
  const Trial& best = *search.ranking()[0];
  if (!best.failure.empty()) {
    throw std::runtime_error(cat("no trial ran to its end. ", best.name, ": ", best.failure));
  }

  const fs::path config = folder / "best.yaml";
  replace_file(config, cat("# It repeats ", best.name,
                           ". Any trainer.max_time is that trial's share of the search's.\n",
                           read_file(best.config_in(folder))));
  fs::remove(folder / "best");
  fs::create_directory_symlink(fs::path(best.name) / "best", folder / "best");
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
  return 0;
}

}  // namespace

int run_tune(const Arguments& arguments, const Catalogue& catalogue) {
  if (!arguments.has("output")) throw InputError("-o is missing: name the search's folder.");
  const fs::path folder = arguments.value("output").value_or("");
  Search search;
  Layer flags = arguments.settings;
  if (arguments.has("resume")) {
    search = Search::load(folder);
    if (!arguments.plain.empty() || arguments.has("trials") || arguments.has("rounds") ||
        arguments.has("demo")) {
      throw InputError("--resume takes the search as it was planned. Give only -o and run-time flags.");
    }
    Problems problems = arguments.problems;
    SettingsBuilder only_flags(runtime_flags(), problems);
    only_flags.apply(flags);
    problems.raise();
  } else if (fs::exists(folder / Search::file_name)) {
    throw InputError(cat(folder.native(),
                         " already holds a search. Add --resume to continue it, or choose another folder."));
  } else {
    RunFolder::check(folder, RunFolder::Mode::Create);
    std::tie(search, flags) = tune::plan_search(arguments, catalogue, folder);
    inform("Plan: ", count_of(std::ssize(search.trials), "trial"), " in ",
           count_of(static_cast<std::int64_t>(search.rounds), "round"), ", for the work of ",
           format_number(search.total_runs()), " whole runs");
  }
  if (const int signal = tune::run_search(search, catalogue, folder, flags); signal != 0) {
    inform("Stopped. To go on: zoo tune --resume -o ", shell_word(folder.native()));
    return 128 + signal;
  }
  return report_search(search, folder, arguments.has("json"));
}

}  // namespace zoo::cli
