#include "core/predict/source_names.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

fs::path folder_from_root(const fs::path& folder) {
  return (fs::current_path() / folder / "").lexically_normal().parent_path();
}

bool lies_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// A folder that the user named stays the top, even if all its files are further down.
fs::path common_top(std::span<const fs::path> folders, const Inputs& inputs) {
  fs::path top = folders.front();
  const auto include = [&](const fs::path& folder) {
    while (!lies_within(folder, top)) top = top.parent_path();
  };
  std::ranges::for_each(folders, include);
  for (const Corpus& corpus : inputs) {
    for (const auto& [name, input] : corpus) {
      if (!fs::is_directory(input.path)) continue;
      const fs::path named = folder_from_root(input.path);
      if (lies_within(top, named)) top = named;
    }
  }
  return top;
}

std::string file_name_of(const Source& source, bool is_in_full) {
  std::string part = source.part;
  std::ranges::replace(part, '/', '_');
  if (!is_in_full) return part.empty() ? source.file.stem().native() : part;
  return cat(source.file.filename().native(), part.empty() ? "" : ".", part);
}

}  // namespace

std::vector<std::string> mirrored_names(std::span<const Source> sources, const Inputs& inputs) {
  if (sources.empty()) return {};
  std::vector<fs::path> folders(sources.size());
  std::ranges::transform(sources, folders.begin(),
                         [](const Source& source) { return folder_from_root(source.file.parent_path()); });
  const fs::path top = common_top(folders, inputs);
  const auto name_of = [&](std::size_t i, bool is_in_full) -> std::string {
    return folders[i].lexically_relative(top).append(file_name_of(sources[i], is_in_full)).lexically_normal();
  };

  std::vector<std::string> names(sources.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = name_of(i, /*is_in_full=*/false);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    std::map<std::string, int> uses;  // Folded, since some disks know no letter case.
    for (const std::string& name : names) ++uses[fold(name)];
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (uses[fold(names[i])] == 1) continue;
      const std::string full = name_of(i, /*is_in_full=*/true);
      has_changed = std::exchange(names[i], full) != full || has_changed;
    }
  }
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!taken.insert(names[i]).second) {
      throw InputError(
          cat(quote(sources[i].file.native()),
              " is among the inputs twice, and can have only one file of results. Give it once."));
    }
  }
  return names;
}

}  // namespace zoo
