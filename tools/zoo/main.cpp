// The `zoo` command. Loading libtorch takes a third of a second, so this program does without it, and becomes
// zoo-engine for anything it cannot answer alone.

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "registry/search_path.h"
#include "tools/zoo/list.h"

int main(int argc, char** argv) {
  using namespace zoo;
  return cli::run_command_line(argc, argv, [&](const cli::Arguments& arguments) {
    if (arguments.command.name == "list") {
      const auto listing = recall_listing(plugin_files(plugin_folders(arguments.values("plugin-dir"))));
      if (listing) return cli::print_listing(arguments, *listing);
    }
    const std::filesystem::path engine = private_folder() / "zoo-engine";
    execv(engine.c_str(), argv);
    throw std::system_error(errno, std::generic_category(), "cannot start " + engine.native());
  });
}
