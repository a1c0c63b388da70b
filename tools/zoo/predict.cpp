#include <algorithm>

#include "core/base/session.h"
#include "tools/api/predict.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"
#include "zoo/log.h"

namespace zoo::cli {

namespace {

std::string ending_of(const Arguments& arguments) {
  const std::string format = arguments.value("format").value_or("");
  return format.empty() || format.starts_with('.') ? format : '.' + format;
}

fs::path output_of(const Arguments& arguments) {
  fs::path output = arguments.value("output").value_or("-");
  if (output == "-" || ending_of(arguments).empty()) return output;
  if (std::error_code ignored; output.has_extension() && !fs::is_directory(output, ignored)) {
    throw InputError(
        "--format: needs a folder, as in -o subs/, or no -o. A file's format follows its ending.");
  }
  return output / ("*" + ending_of(arguments));
}

Earlier what_to_do_with_earlier(const Arguments& arguments) {
  if (!arguments.has("overwrite")) return arguments.has("resume") ? Earlier::Resume : Earlier::Reuse;
  if (arguments.has("resume")) throw InputError("--resume and --overwrite say the opposite. Keep one.");
  return Earlier::Overwrite;
}

}  // namespace

int run_predict(const Arguments& arguments, api::Runtime& runtime) {
  const Shard shard = Shard::parse(arguments.value("shard").value_or("0/1"));
  const SavedModel model = api::find_model(runtime, model_request(arguments), Use::Predict);
  const fs::path output = output_of(arguments);
  // Plain lines have no times.
  const bool as_json = arguments.has("json") || (arguments.command.name == "align" && output == "-");
  const Predicted predicted = api::predict(
      runtime, model, {output, as_json, shard, what_to_do_with_earlier(arguments), ending_of(arguments)});
  if (arguments.has("json")) {
    std::error_code ignored;
    // Among the predictions it would be taken for one.
    const bool is_free =
        output != "-" && !fs::is_other(output, ignored) && !fs::equivalent(output, "/dev/stdout", ignored);
    const std::string line = to_text({{"inputs", predicted.inputs}});
    is_free ? print(line) : inform(line.substr(0, line.size() - 1));
  }
  if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
  return Session::current().is_cancelled() ? 128 + Session::current().signal() : 0;
}

int run_align(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(3, 3);
  const Checkpoint model = api::find_checkpoint(runtime, model_request(arguments));
  const FamilySpec& family = runtime.catalogue().recipe(model.manifest()).family->spec;
  if (std::ranges::count(family.inputs, "transcript", &InputSpec::name) == 0) {
    throw InputError(
        cat(arguments.plain[0], " is of the ", family.name, " family, which takes no transcript."));
  }
  Arguments predicting = arguments;
  predicting.plain.pop_back();
  predicting.settings.push_back({.key = "input.transcript",
                                 .values = {arguments.plain[2]},
                                 .origin = {Origin::Kind::Flag, "TRANSCRIPT"}});
  return run_predict(predicting, runtime);
}

}  // namespace zoo::cli
