#include <iomanip>

#include "core/base/format.h"
#include "registry/installer.h"
#include "registry/search_path.h"
#include "tools/zoo/engine.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

const char* status_of(const PluginReport& plugin) {
  if (!plugin.refusal.empty()) return plugin.is_unrelated ? "ignored" : "refused";
  return plugin.is_back_end ? "standby" : "loaded";
}

std::string details_of(const PluginReport& plugin) {
  if (!plugin.refusal.empty()) return plugin.refusal;
  if (is_yaml(plugin.file)) return "the preset " + plugin.name;
  return cat(plugin.name, ' ', plugin.version, " (",
             plugin.is_back_end ? "a back end, loaded when wanted" : join(plugin.provides, ", ", 8), ')');
}

Json plugin_json(const PluginReport& plugin) {
  return {{"file", plugin.file.native()}, {"name", plugin.name},      {"version", plugin.version},
          {"status", status_of(plugin)},  {"reason", plugin.refusal}, {"provides", plugin.provides}};
}

}  // namespace

Json plugins_json(const Catalogue& catalogue) {
  Json json = Json::array();
  for (const PluginReport& plugin : catalogue.plugins()) json.push_back(plugin_json(plugin));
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

int run_plugins(const Arguments& arguments) {
  const std::string action = arguments.plain.empty() ? "" : arguments.plain[0];
  if (!action.empty() && action != "add" && action != "remove") {
    throw InputError(cat("zoo plugins can add or remove, not ", quote(action), '.',
                         did_you_mean(action, {"add", "remove"})));
  }
  const std::size_t words = action.empty() ? 0 : 2;
  arguments.require_words(words, words);
  if (arguments.has("overwrite") && action != "add") {
    throw InputError("--overwrite: has an effect only with add.");
  }
  const std::vector<std::filesystem::path> folders = plugin_folders(arguments.values("plugin-dir"));
  const bool as_json = arguments.has("json");

  if (action == "add") {
    const auto [plugin, was_there] = install_plugin(arguments.plain[1], folders, arguments.has("overwrite"));
    print(as_json ? to_text(plugin_json(plugin), 2)
                  : cat(was_there ? "Already installed: " : "Installed ", details_of(plugin), ", as ",
                        printable(plugin.file.native()), '\n'));
    return 0;
  }
  const Catalogue catalogue(plugin_files(folders), /*tries_first=*/true);
  if (action == "remove") {
    const PluginReport plugin = uninstall_plugin(arguments.plain[1], catalogue);
    print(as_json ? to_text({{"removed", plugin.file.native()}}, 2)
                  : cat("Removed ", printable(plugin.file.native()), '\n'));
    return 0;
  }
  std::vector<std::string> names;
  names.reserve(folders.size());
  for (const auto& folder : folders) names.push_back(printable(folder.native()));
  print(as_json ? to_text(plugins_json(catalogue), 2)
                : cat(plugins_text(catalogue), "Looked for .so and .yaml files in ", join(names), '\n'));
  return 0;
}

}  // namespace zoo::cli
