#include <algorithm>

#include "core/base/format.h"
#include "core/io/files.h"
#include "registry/search_path.h"
#include "tools/zoo/engine.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

constexpr std::string_view placeholder = "my_family";

std::string family_named_after(const fs::path& folder) {
  const fs::path whole = fs::weakly_canonical(fs::absolute(folder));
  std::string name = fold((whole.has_filename() ? whole : whole.parent_path()).filename().native());
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == ' '; }, '_');
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
  if (!name.empty() && name.size() <= 40 && std::ranges::all_of(name, is_plain)) return name;
  throw InputError(
      cat(quote(name), " cannot name a family. Call the folder by up to 40 ASCII letters, digits and '_'."));
}

}  // namespace

int run_new_plugin(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 1);
  const fs::path folder = arguments.plain[0];
  const std::string name = family_named_after(folder);
  if (runtime.catalogue().extensions().families.contains(name)) {
    throw InputError(cat("there is already a family named ", name, ". Choose another folder."));
  }
  if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder))) {
    throw InputError(folder.native() + " already exists. Choose a new or empty folder.");
  }

  const fs::path prefix = private_folder().parent_path().parent_path();
  fs::create_directories(folder);
  for (const fs::path& file : fs::directory_iterator(prefix / "share/zoo/new-plugin")) {
    std::string text = read_file(file);
    for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; at += name.size()) {
      text.replace(at, placeholder.size(), name);
    }
    replace_file(folder / file.filename(), text);
  }

  const bool is_installed = fs::exists(prefix / "lib/cmake/zoo");
  if (!is_installed) {
    inform(
        "This zoo is not installed, and a plugin builds against one that is: run 'tools/dev install PREFIX' "
        "first.");
  }
  print(cat("Wrote the family ", name, " to ", folder.native(),
            ". To build it, install it and try it:\n\n  cd ", shell_word(folder.native()),
            "\n  cmake -B build -DCMAKE_PREFIX_PATH=", is_installed ? shell_word(prefix.native()) : "PREFIX",
            "\n  cmake --build build\n  zoo plugins add build/plugins/", name, ".so\n  zoo train ", name,
            ".small --demo -o run\n  zoo check ", name, ".small\n"));
  return 0;
}

}  // namespace zoo::cli
