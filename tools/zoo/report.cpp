#include "core/runtime/runtime.h"
#include "tools/report/page.h"
#include "tools/report/trials.h"
#include "tools/report/views.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"

namespace zoo::cli {

int run_report(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, report::most_runs);
  if (arguments.has("examples") && arguments.has("no-examples")) {
    throw InputError("--examples and --no-examples contradict each other. Keep one.");
  }
  start_plain_runtime(arguments, runtime);
  std::vector<report::Run> runs;
  std::vector<report::Section> searches;
  for (fs::path folder : arguments.plain) {
    if (fs::exists(folder / tune::Search::file_name)) {
      const tune::Search search = tune::Search::load(folder);
      searches.push_back(report::trials_of(search, folder));
      const tune::Trial* best = report::best_trial(search);
      if (best == nullptr) continue;
      folder /= best->name;
    }
    if (!fs::exists(folder / "last") && fs::exists(folder / "first_stage")) folder /= "first_stage";
    report::Run& run = runs.emplace_back(report::read_run(folder, runtime));
    if (arguments.has("no-examples")) continue;
    try {
      report::add_sections(run, folder, runtime, arguments.settings, arguments.has("examples"));
    } catch (const InputError& error) {
      if (arguments.has("examples")) {
        throw InputError(cat("--examples: ", folder.native(), ": ", error.what()));
      }
      run.sections.push_back({"Examples of " + run.name,
                              cat("They are left out, with the plots that need them: ", error.what())});
      warn(folder.native(), ": the examples are left out: ", error.what());
    }
  }
  const fs::path output = arguments.value("output").value_or(
      arguments.plain.size() == 1 ? fs::path(arguments.plain[0]) / "report.html" : "report.html");

  replace_file(output, report::write_page(searches, runs));
  if (output != "-") inform("Wrote ", output.native());
  return 0;
}

}  // namespace zoo::cli
