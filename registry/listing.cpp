#include "registry/listing.h"

#include <sys/stat.h>

#include "core/base/json_fields.h"
#include "core/io/atomic.h"
#include "registry/search_path.h"

namespace zoo {
namespace {

constexpr const char* listing_file = "listing.json";

Json fingerprint(std::vector<fs::path> files) {
  files.push_back(private_folder() / "zoo-engine");
  Json prints = Json::array();
  for (const fs::path& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    // An edit may keep a preset's size, and a copy its time of modification, but not this time.
    const timespec& time = is_yaml(file) ? status.st_ctim : status.st_mtim;
    prints.push_back({file.native(), status.st_size, time.tv_sec, time.tv_nsec});
  }
  return prints;
}

}  // namespace

// NOLINTBEGIN(misc-use-anonymous-namespace): they are found by argument-dependent lookup.
ZOO_JSON_FIELDS(Terms, languages, licence)
ZOO_JSON_FIELDS(ListedModel, name, family, plugin, summary, terms, terms_of_runs, source, is_shipped,
                download_bytes)
ZOO_JSON_FIELDS(Listing, models, tasks)
// NOLINTEND(misc-use-anonymous-namespace)

void Terms::complete_from(const Terms& other) {
  if (languages.empty()) languages = other.languages;
  if (licence.empty()) licence = other.licence;
}

std::optional<Listing> recall_listing(const std::vector<fs::path>& plugin_files) {
  // The build leaves a listing of the built-in plugins, so that even the first call is quick.
  for (const fs::path& folder : {default_cache_dir(), private_folder()}) {
    try {
      const Json cached = Json::parse(read_file(folder / listing_file));
      if (cached.at("files") == fingerprint(plugin_files)) return cached.at("listing").get<Listing>();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a missing or broken cache is a miss.
    }
  }
  return std::nullopt;
}

void remember_listing(const std::vector<fs::path>& plugin_files, const Listing& listing) {
  try {
    const fs::path path = default_cache_dir() / listing_file;
    if (fs::exists(path) && !read_file(path).starts_with(R"({"files":[[)")) return;  // It is the user's.
    make_private_folder(default_cache_dir());
    replace_file(path, to_text({{"files", fingerprint(plugin_files)}, {"listing", listing}}));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call is just slower.
  }
}

}  // namespace zoo
