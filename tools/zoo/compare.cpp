#include "tools/api/models.h"
#include "tools/report/comparison.h"
#include "tools/report/run.h"
#include "tools/zoo/engine.h"

namespace zoo::cli {

int run_compare(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(2, SIZE_MAX);
  std::vector<report::Comparison::Entrant> entrants;
  Problems problems;
  for (const std::string& model : arguments.plain) {
    problems.attempt([&] {
      entrants.push_back(
          {model, api::find_model(runtime, {model}, Use::Inspect), report::read_summary(model)});
    });
  }
  problems.raise();
  const report::Comparison comparison(std::move(entrants));
  print(arguments.has("json") ? to_text(comparison.json(), 2) : comparison.text());
  return 0;
}

}  // namespace zoo::cli
