#include "core/predict/inference.h"
#include "tools/zoo/saved_model.h"
#include "zoo/log.h"

namespace zoo::cli {

int run_predict(const Arguments& arguments, const Catalogue& catalogue) {
  const Shard shard = Shard::parse(arguments.value("shard").value_or("0/1"));
  const SavedModel saved = open_for_inference(arguments, catalogue, Use::Predict);
  const std::string output = arguments.value("output").value_or("-");
  const Predicted predicted = predict_saved(saved, output, arguments.has("json"), shard);
  if (arguments.has("json")) {
    std::error_code ignored;
    // Among the predictions it would be taken for one.
    const bool is_free =
        output != "-" && fs::is_regular_file(output) && !fs::equivalent(output, "/dev/stdout", ignored);
    const std::string line = to_text({{"inputs", predicted.inputs}});
    is_free ? print(line) : inform(line.substr(0, line.size() - 1));
  }
  if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
  return 0;
}

}  // namespace zoo::cli
