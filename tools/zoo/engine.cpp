// zoo-engine: the part of `zoo` that loads libtorch and the plugins.

#include "tools/zoo/engine.h"

#include <cstdio>
#include <cstdlib>

#include "core/base/session.h"
#include "core/base/start_up_pages.h"
#include "core/runtime/runtime.h"
#include "tools/zoo/list.h"
#include "tools/zoo/signals.h"
#include "zoo/log.h"
#include "zoo/outputs.h"

namespace zoo::cli {
namespace {

int run(const Arguments& arguments) {
  static const std::map<std::string, int (*)(const Arguments&, api::Runtime&)> subcommands{
      {"average", run_average},   {"check", run_check},
      {"doctor", run_doctor},     {"eval", run_eval},
      {"explain", run_explain},   {"export", run_export},
      {"info", run_info},         {"card", run_card},
      {"predict", run_predict},   {"serve", run_serve},
      {"train", run_train},       {"tune", run_tune},
      {"complete", run_complete}, {"new-plugin", run_new_plugin},
      {"report", run_report},     {"add", run_add},
      {"remove", run_remove},     {"pack", run_pack},
      {"push", run_push},         {"pull", run_pull},
      {"compare", run_compare},   {"align", run_align},
      {"prepare", run_prepare}};

  for (const std::string& output : arguments.values("output")) declare_output(output);
  declare_output("-");
  const std::string& name = arguments.command.name;
  if (name == "plugins") return run_plugins(arguments);
  api::Runtime runtime({arguments.values("plugin-dir"), /*tries_plugins=*/true});
  release_start_up_pages();  // Of the plugins, since most commands need only one.
  const Catalogue& catalogue = runtime.catalogue();
  const auto refused = static_cast<std::int64_t>(catalogue.refused_count());
  if (refused > 0 && name != "doctor") {
    warn("refused ", count_of(refused, "plugin file"), "; 'zoo plugins' says why.");
  }
  if (name != "list") return subcommands.at(name)(arguments, runtime);

  // A refusal may pass with no file changing, for example once a missing library is installed.
  std::vector<std::filesystem::path> files;
  std::ranges::transform(catalogue.plugins(), std::back_inserter(files), &PluginReport::file);
  const Listing listing = catalogue.whole_listing();
  if (refused == 0) remember_listing(files, listing);
  return print_listing(arguments, listing);
}

}  // namespace

}  // namespace zoo::cli

int main(int argc, char** argv) {
  zoo::Session::current().clock.advance(zoo::process_age());
  zoo::release_start_up_pages();
  zoo::cli::handle_signals(zoo::Session::current());
  const int code = zoo::cli::run_command_line(argc, argv, zoo::cli::run, zoo::message_of);
  // Unregistering libtorch's operators at exit takes a tenth of a second and serves nobody.
  (void)std::fflush(nullptr);
  std::quick_exit(code);
}
