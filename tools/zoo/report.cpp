#include <algorithm>

#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "tools/report/page.h"
#include "tools/report/trials.h"
#include "tools/report/views.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/file_settings.h"
#include "tools/zoo/options.h"
#include "zoo/atomic_file.h"
#include "zoo/file_name.h"
#include "zoo/log.h"
#include "zoo/reviewer.h"

namespace zoo::cli {
namespace {

/// The family that writes such files and reviews them, or null.
const FamilyEntry* reviewing_family(const fs::path& file, const Catalogue& catalogue) {
  if (std::error_code ignored; fs::is_directory(file, ignored)) return nullptr;
  const std::string ending = fold(name_without_gz(file).extension().native());
  for (const FamilyEntry* entry : catalogue.families()) {
    const bool reviews = dynamic_cast<const Reviewer*>(entry->family.get()) != nullptr;
    if (reviews && std::ranges::count(entry->spec.formats, ending) > 0) return entry;
  }
  return nullptr;
}

std::string page_on_files(const FamilyEntry& family, const Arguments& arguments, api::Runtime& runtime) {
  Problems problems;
  for (const std::string& path : arguments.plain) {
    if (reviewing_family(path, runtime.catalogue()) != &family) {
      problems.add(cat(quote(path), ": a page is on runs, or on files of one kind. Make one for each."));
    } else if (const std::string why = explain_bad_path(path); !why.empty()) {
      problems.add(why);
    }
  }
  for (const char* option : {"examples", "no-examples"}) {
    if (arguments.has(option)) problems.add(cat("--", option, ": has an effect only on runs."));
  }
  const Settings settings = resolve_file_settings(family.spec, {}, {}, arguments, problems);
  problems.raise();
  runtime.start(settings);

  PipeCopies pipes(cache_dir_of(settings));
  Inputs inputs = gather_inputs(family.spec, settings, "input");
  note_reading(inputs);
  inputs = pipes.replace_pipes(inputs);
  std::vector<report::Section> sections;
  for (const std::string& path : arguments.plain) {
    const InputFile file = pipes.replace_pipes({{{"", input_file(path)}}})[0][""];
    for (const Finding& finding :
         dynamic_cast<const Reviewer&>(*family.family).review(settings, inputs, file)) {
      report::Section& section =
          sections.emplace_back(report::Section{finding.title, finding.note, {}, finding.views});
      std::ranges::transform(finding.plots, std::back_inserter(section.charts),
                             [](const Plot& plot) { return report::Chart{plot}; });
    }
  }
  return report::write_page(sections, {});
}

std::string page_on_runs(const Arguments& arguments, api::Runtime& runtime) {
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
  return report::write_page(searches, runs);
}

}  // namespace

int run_report(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, report::most_runs);
  const FamilyEntry* family = nullptr;
  for (const std::string& path : arguments.plain) {
    if (family == nullptr) family = reviewing_family(path, runtime.catalogue());
  }
  const bool is_one_run = family == nullptr && arguments.plain.size() == 1;
  const fs::path output = arguments.value("output").value_or(
      is_one_run ? fs::path(arguments.plain[0]) / "report.html" : "report.html");
  replace_file(output, family != nullptr ? page_on_files(*family, arguments, runtime)
                                         : page_on_runs(arguments, runtime));
  if (output != "-") inform("Wrote ", output.native());
  return 0;
}

}  // namespace zoo::cli
