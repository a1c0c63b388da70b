#include <sys/resource.h>

#include "core/base/environment.h"
#include "core/base/signals.h"
#include "core/model/inputs.h"
#include "core/predict/inference.h"
#include "core/runtime/device.h"
#include "core/runtime/runtime.h"
#include "tools/serve/service.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "tools/zoo/saved_model.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

Settings server_settings(const Arguments& arguments, Problems& problems) {
  const std::vector<Setting> declared{
      Setting::text("host", "127.0.0.1", ""), Setting::integer("port", "8000", "").at_least(0).at_most(65535),
      Setting::integer("queue", "256", "").at_least(1), Setting::bytes("max-body", "32M", "").at_least(1),
      Setting::duration("timeout", "30s", "").above(0).at_most(86400)};
  return checked_options(arguments, declared, problems);
}

serve::Access access_for(const Arguments& arguments, const Settings& own) {
  // An unset variable in a script must not leave the server open.
  if (arguments.value("token") == "") throw InputError("--token is empty.");
  return serve::Access({own.text("host"), arguments.value("token").value_or(environment({"ZOO_TOKEN"})),
                        arguments.values("allow-host"), arguments.values("allow-origin")});
}

/// The inputs that no request may bring. Opening them now shows a mistake at the start.
Corpus fixed_inputs(const Model& model) {
  const FamilySpec& family = model.recipe().family->spec;
  const Inputs inputs = gather_inputs(family, model.settings(), "input");
  if (inputs.size() > 1) throw InputError("zoo serve takes one set of inputs.");
  const bool needs_any = std::ranges::count(family.inputs, InputSpec::Upload::Fixed, &InputSpec::upload) > 0;
  Corpus corpus = inputs.empty() ? Corpus() : inputs[0];
  const auto is_left_to_requests = [](const InputSpec& input) {
    return input.need == InputSpec::Need::Always && is_uploaded(input);
  };
  if (needs_any && std::ranges::none_of(family.inputs, is_left_to_requests)) model.predictor()->open(corpus);
  return corpus;
}

/// They would also apply to the tables that the server makes of JSON, and misread those.
void refuse_file_settings(const Recipe& recipe) {
  if (std::ranges::count(recipe.family->spec.inputs, InputSpec::Upload::Table, &InputSpec::upload) == 0) {
    return;
  }
  const Settings& settings = recipe.settings;
  for (const Settings::Entry& entry : settings.entries()) {
    if (entry.setting.scope != Scope::Files || !entry.origin.is_users()) continue;
    throw InputError(settings.locate(entry.setting.key) +
                     ": has no effect in zoo serve, where each request stands alone.");
  }
}

/// Each request holds a connection, and its uploads twice.
void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16'384));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_serve(const Arguments& arguments, const Catalogue& catalogue) {
  Arguments checked = arguments;
  const Settings own = server_settings(arguments, checked.problems);
  std::optional<serve::Access> access;
  checked.problems.attempt([&] { access = access_for(arguments, own); });
  const SavedModel saved = open_for_inference(checked, catalogue, Use::Serve);
  refuse_file_settings(saved.recipe);
  const Model model = Model::for_inference(saved);
  const at::NoGradGuard no_gradients;
  const PrecisionScope precision_scope;
  const std::unique_ptr<Predictor> predictor = model.predictor();
  allow_many_files();

  serve::Batcher batcher(model, *predictor, fixed_inputs(model), batch_size_of(saved.recipe));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): else the problems were raised.
  serve::Service service(saved.recipe, predictor->routes(), batcher, *std::move(access),
                         own.integer("queue"));
  const auto max_body = static_cast<std::size_t>(own.integer("max-body"));

  const StopSignals stop_signals;
  serve::HttpServer server({own.text("host"), static_cast<unsigned short>(own.integer("port")), max_body,
                            std::max(max_body, spare_memory() / 8), own.real("timeout")},
                           service);

  inform("Device: ", describe_runtime(), "\nRoutes: ", service.describe());
  print(arguments.has("json") ? to_text({{"url", server.address()}})
                              : cat("Serving ", saved.recipe.name, " at ", server.address(), '\n'));
  while (StopSignals::received() == 0) batcher.work();

  inform("Stopping, once the ", count_of(static_cast<std::int64_t>(batcher.unanswered()), "request"),
         " in hand have their answers.");
  server.drain();
  while (!server.has_ended()) batcher.work();
  return 128 + StopSignals::received();
}

}  // namespace zoo::cli
