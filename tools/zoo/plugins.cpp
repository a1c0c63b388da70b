#include <iomanip>

#include "core/base/format.h"
#include "registry/search_path.h"
#include "tools/zoo/engine.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

const char* status_of(const PluginReport& plugin) {
  if (!plugin.refusal.empty()) return "refused";
  return plugin.is_back_end ? "standby" : "loaded";
}

std::string details_of(const PluginReport& plugin) {
  if (!plugin.refusal.empty()) return plugin.refusal;
  return cat(plugin.name, ' ', plugin.version, " (",
             plugin.is_back_end ? "a back end, loaded when wanted" : join(plugin.provides, ", ", 8), ')');
}

}  // namespace

Json plugins_json(const Catalogue& catalogue) {
  Json json = Json::array();
  for (const PluginReport& plugin : catalogue.plugins()) {
    json.push_back({{"file", plugin.file.native()},
                    {"name", plugin.name},
                    {"version", plugin.version},
                    {"status", status_of(plugin)},
                    {"reason", plugin.refusal},
                    {"provides", plugin.provides}});
  }
  return json;
}

std::string plugins_text(const Catalogue& catalogue) {
  std::string text;
  for (const PluginReport& plugin : catalogue.plugins()) {
    text += cat(std::left, std::setw(9), status_of(plugin), printable(plugin.file.native()), ": ",
                details_of(plugin), '\n');
  }
  return text;
}

int run_plugins(const Arguments& arguments, api::Runtime& runtime) {
  const Catalogue& catalogue = runtime.catalogue();
  arguments.require_words(0, 0);
  std::vector<std::string> folders;
  for (const auto& folder : plugin_folders(arguments.values("plugin-dir"))) {
    folders.push_back(printable(folder.native()));
  }
  print(arguments.has("json")
            ? to_text(plugins_json(catalogue), 2)
            : cat(plugins_text(catalogue), "Looked for .so files in ", join(folders), '\n'));
  return 0;
}

}  // namespace zoo::cli
