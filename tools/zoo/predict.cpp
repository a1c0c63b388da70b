#include "core/predict/inference.h"
#include "tools/zoo/saved_model.h"

namespace zoo::cli {

int run_predict(const Arguments& arguments, const Catalogue& catalogue) {
  const SavedModel saved = open_for_inference(arguments, catalogue, Use::Predict);
  const fs::path output = arguments.value("output").value_or("-");
  const fs::path extension = (output.extension() == ".gz" ? output.stem() : output).extension();
  predict_saved(saved.recipe, saved.checkpoint, output, arguments.has("json") ? ".jsonl" : extension);
  return 0;
}

}  // namespace zoo::cli
