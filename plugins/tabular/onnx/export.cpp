#include "plugins/tabular/onnx/export.h"

#include "plugins/tabular/onnx/answers.h"
#include "plugins/tabular/onnx/features.h"
#include "plugins/tabular/onnx/graph.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::tabular::onnx {

std::string find_idle_setting(const Settings& settings) {
  for (const Settings::Entry& entry : settings.entries()) {
    const std::string& key = entry.setting.key;
    const bool is_about_files = entry.setting.scope == Scope::Files || key.starts_with("input.") ||
                                (key.starts_with("data.") && key != "data.missing" && key != "data.positive");
    if (entry.origin.is_users() && (is_about_files || key == "precision" || key == "batch-size")) {
      return settings.locate(key);
    }
  }
  return "";
}

void write_model(const Setup& setup, const std::function<Value(const Value& features)>& estimate,
                 const std::filesystem::path& output) {
  if (fold(output.extension().native()) != ".onnx") {
    throw InputError(cat("-o: a model for tables is exported as ONNX, so the name must end in .onnx; found ",
                         quote(output.filename().native()), ". 'zoo pack' makes one file for zoo itself."));
  }
  setup.decisions.require_possible();
  setup.decisions.warn_if_uncalibrated();
  for (const std::string& choice : setup.decisions.choices()) inform(choice);

  Graph graph;
  const Value features = add_features(graph, setup);
  add_outputs(setup, features, estimate(features));
  graph.save(output);
  inform("Wrote ", output.native());
}

}  // namespace zoo::tabular::onnx
