#include "tools/api/predict.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"
#include "zoo/log.h"

namespace zoo::cli {

int run_predict(const Arguments& arguments, api::Runtime& runtime) {
  const Shard shard = Shard::parse(arguments.value("shard").value_or("0/1"));
  const auto model = load_named_model(arguments, runtime, Use::Predict);
  const std::string output = arguments.value("output").value_or("-");
  const Predicted predicted = api::predict(*model, output, arguments.has("json"), shard);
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
