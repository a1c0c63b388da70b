#include "tools/api/tune/tune.h"

#include "core/base/format.h"
#include "core/settings/builder.h"
#include "core/train/run_folder.h"
#include "tools/api/tune/planner.h"
#include "tools/api/tune/runner.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"
#include "zoo/table_reader.h"

namespace zoo::api {
namespace {

using tune::Search;
using tune::Trial;

void write_outcome(const Search& search, const fs::path& folder) {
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
}

}  // namespace

std::optional<Search> search_settings(Runtime& runtime, const TuneRequest& request) {
  const TrainRequest& training = request.training;
  if (!training.run) throw InputError("-o is missing: name the search's folder.");
  const fs::path folder = *training.run;
  Search search;
  Assignments flags = training.settings;
  if (training.resumes) {
    search = Search::load(folder);
    Problems problems = training.problems;
    SettingsBuilder only_flags(runtime_flags(), problems);
    only_flags.apply(flags);
    problems.raise();
  } else if (fs::exists(folder / Search::file_name)) {
    throw InputError(cat(folder.native(),
                         " already holds a search. Add --resume to continue it, or choose another folder."));
  } else {
    RunFolder::check(folder, RunFolder::Mode::Create);
    std::tie(search, flags) = tune::plan_search(request, runtime.catalogue(), folder);
    inform("Plan: ", count_of(std::ssize(search.trials), "trial"), " in ",
           count_of(static_cast<std::int64_t>(search.rounds), "round"), ", for the work of ",
           format_number(search.total_runs()), " whole runs");
  }
  if (!tune::run_search(search, runtime, folder, flags)) return std::nullopt;
  write_outcome(search, folder);
  return search;
}

}  // namespace zoo::api
