#include "tools/report/validation.h"

#include "core/recipe/inputs.h"
#include "zoo/text.h"

namespace zoo::report {

Validation::Validation(const Manifest& manifest, const Recipe& recipe)
    : most_examples(recipe.settings.optional_integer("trainer.valid_examples")) {
  const Settings& settings = recipe.settings;
  if (gather_inputs(recipe.family->spec, settings, "data.valid").empty()) {
    kind = settings.has("trainer.folds") ? Kind::Folds : Kind::Holdout;
  }
  if (kind == Kind::Holdout) holdout = settings.real("data.holdout");
  if (kind == Kind::Folds) most_examples.reset();

  const std::string role = kind == Kind::Files ? "valid" : "train";
  if (manifest.data.contains(role)) hashes = manifest.data.at(role);
  std::size_t files = 0;
  for (const Corpus& corpus : gather_inputs(recipe.family->spec, settings, "data." + role)) {
    files += corpus.size();
  }
  is_all_hashed = files > 0 && hashes.size() == files;
  for (const Statement& statement : manifest.inputs) {
    if (statement.role == role) amounts.push_back(statement.used);
  }
}

std::string Validation::text() const {
  if (kind == Kind::Folds) return "the training data, out of fold";
  return cat(kind == Kind::Files ? "separate validation data"
                                 : cat(100 * holdout, "% of the training data, held out"),
             most_examples ? cat(" (at most ", count_of(*most_examples, "example"), ')') : "");
}

}  // namespace zoo::report
