#include "core/base/session.h"
#include "core/check/conformance.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "zoo/text.h"

namespace zoo::cli {

int run_check(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  arguments.require_words(1, SIZE_MAX);
  for (const std::string& name : arguments.plain) catalogue.preset(name);
  const Settings flags = start_plain_runtime(arguments, runtime);
  if (Session::current().placement.precision != Precision::Fp32) {
    throw InputError("--precision: zoo check compares results closely, so it needs fp32.");
  }

  Json results = Json::array();
  bool all_passed = true;
  for (const std::string& name : arguments.plain) {
    const Preset& preset = catalogue.preset(name);
    Recipe recipe = catalogue.recipe(preset);
    recipe.settings = flags;
    check_conformance(recipe, preset, arguments.settings, [&](const CheckResult& result) {
      all_passed = all_passed && result.passed;
      results.push_back(
          {{"model", name}, {"check", result.name}, {"passed", result.passed}, {"detail", result.detail}});
      if (!arguments.has("json")) {
        print(cat(result.passed ? "ok    " : "FAIL  ", name, ": ", result.name, ": ", result.detail, '\n'));
      }
    });
  }
  if (arguments.has("json")) print(to_text(results, 2));
  if (const int signal = Session::current().signal()) return 128 + signal;
  return all_passed ? 0 : 1;
}

}  // namespace zoo::cli
