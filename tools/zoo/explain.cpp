#include "core/predict/inference.h"
#include "tools/zoo/saved_model.h"

namespace zoo::cli {

int run_explain(const Arguments& arguments, const Catalogue& catalogue) {
  const SavedModel saved = open_for_inference(arguments, catalogue, Use::Predict);
  explain_saved(saved.recipe, saved.checkpoint, arguments.value("output").value_or(""),
                arguments.has("json"));
  return 0;
}

}  // namespace zoo::cli
