#include "registry/listing.h"

#include "core/io/atomic.h"
#include "registry/search_path.h"

namespace zoo {
namespace {

constexpr const char* listing_file = "listing.json";

Json fingerprint(std::vector<fs::path> files) {
  files.push_back(private_folder() / "zoo-engine");
  Json prints = Json::array();
  for (const fs::path& file : files) {
    prints.push_back(
        {file.native(), fs::file_size(file), fs::last_write_time(file).time_since_epoch().count()});
  }
  return prints;
}

}  // namespace

void to_json(Json& json, const ListedModel& model) {
  json = {
      {"name", model.name}, {"family", model.family}, {"plugin", model.plugin}, {"summary", model.summary}};
}

void from_json(const Json& json, ListedModel& model) {
  model = {json.at("name"), json.at("family"), json.at("plugin"), json.at("summary")};
}

std::optional<std::vector<ListedModel>> recall_listing(const std::vector<fs::path>& plugin_files) {
  // The build leaves a listing of the built-in plugins, so that even the first call is quick.
  for (const fs::path& folder : {default_cache_dir(), private_folder()}) {
    try {
      const Json cached = Json::parse(read_file(folder / listing_file));
      if (cached.at("files") == fingerprint(plugin_files)) {
        return cached.at("models").get<std::vector<ListedModel>>();
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a missing or broken cache is a miss.
    }
  }
  return std::nullopt;
}

void remember_listing(const std::vector<fs::path>& plugin_files, const std::vector<ListedModel>& models) {
  try {
    const fs::path path = default_cache_dir() / listing_file;
    if (fs::exists(path) && !read_file(path).starts_with(R"({"files":[[)")) return;  // It is the user's.
    make_private_folder(default_cache_dir());
    replace_file(path, to_text({{"files", fingerprint(plugin_files)}, {"models", models}}));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call is just slower.
  }
}

}  // namespace zoo
