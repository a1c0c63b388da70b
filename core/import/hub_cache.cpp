#include "core/import/hub_cache.h"

#include <algorithm>
#include <fstream>

#include "core/import/hub_environment.h"
#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo {
namespace {

bool is_commit(const std::string& text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

CachedHubModel::CachedHubModel(const std::string& spelling) {
  static const Pattern form(
      R"(^hf:(?!.*(\.\.|--))[A-Za-z0-9_][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+(@[A-Za-z0-9_][A-Za-z0-9_./-]*)?\z)");
  if (form.find_all(spelling).empty()) {
    throw InputError(cat(quote(spelling), ": expected hf:OWNER/NAME, or hf:OWNER/NAME@REVISION."));
  }
  const std::vector<std::string> parts = split(spelling.substr(3), '@');
  repository = parts[0];
  revision = parts.size() > 1 ? parts[1] : "main";
  folder = hub_cache() / ("models--" + join(split(repository, '/'), "--"));
  commit = revision;
  if (!is_commit(commit)) std::ifstream(folder / "refs" / revision) >> commit;
  if (!is_commit(commit)) commit.clear();
}

bool CachedHubModel::looks_complete() const {
  std::error_code ignored;
  const auto is_weights = [&](const fs::path& file) {
    return (file.extension() == ".safetensors" || file.extension() == ".bin") && fs::exists(file, ignored);
  };
  return !commit.empty() && fs::exists(path_of("config.json"), ignored) &&
         !fs::exists(unfinished_mark(), ignored) &&
         std::any_of(fs::directory_iterator(path_of(""), ignored), {}, is_weights);
}

}  // namespace zoo
