#include <iomanip>

#include "core/base/format.h"
#include "core/predict/inference.h"
#include "tools/zoo/saved_model.h"
#include "zoo/text.h"

namespace zoo::cli {

int run_eval(const Arguments& arguments, const Catalogue& catalogue) {
  const SavedModel saved = open_for_inference(arguments, catalogue, Use::Evaluate);
  const EvaluationResult result = evaluate_saved(saved.recipe, saved.checkpoint);

  Json json = result.scores;
  json["examples"] = result.examples;
  if (!result.signatures.empty()) json["signatures"] = result.signatures;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : result.scores) {
    rows.push_back({name, std::isnan(value) ? "undefined" : cat(std::setprecision(7), value)});
    if (result.signatures.contains(name)) rows.back().push_back(result.signatures.at(name));
  }
  print(arguments.has("json") ? to_text(json, 2) : format_table(rows));
  return 0;
}

}  // namespace zoo::cli
