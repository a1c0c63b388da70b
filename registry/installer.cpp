#include "registry/installer.h"

#include <algorithm>

#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/io/checksum.h"
#include "core/settings/builder.h"
#include "core/store/store.h"
#include "registry/offer.h"
#include "registry/preset_file.h"
#include "registry/search_path.h"
#include "registry/stamp_reader.h"
#include "zoo/log.h"

namespace zoo {
namespace {

[[noreturn]] void refuse_to_install(const fs::path& file, const std::string& reason) {
  throw InputError(cat(printable(file.native()), " is not installed: ", reason,
                       reason.ends_with('.') || reason.ends_with('?') ? "" : "."));
}

/// It is named after the plugin, so that a later version takes its place whatever its file is called.
fs::path place_for(const fs::path& file) {
  try {
    if (is_yaml(file)) {
      PresetFile::require_claim(file);
      return users_plugin_folder() / (PresetFile(file).preset().name + ".yaml");
    }
    const PluginStamp stamp = read_stamp(file);
    require_compatible(stamp);
    const std::string name = stamp.name;
    require_name("plugin", name);
    return users_plugin_folder() / (name + ".so");
  } catch (const std::runtime_error& error) {
    refuse_to_install(file, error.what());
  }
}

}  // namespace

Installation install_plugin(const fs::path& file, const std::vector<fs::path>& folders, bool may_replace) {
  if (const std::string why = explain_bad_path(file); !why.empty()) throw InputError(why);
  if (!fs::is_regular_file(file)) refuse_to_install(file, "name a .so library or a .yaml preset");
  const fs::path target = place_for(file);
  const bool was_there = fs::exists(target) && checksum_of(target).xxh3 == checksum_of(file).xxh3;
  if (fs::exists(fs::symlink_status(target)) && !was_there && !may_replace) {
    refuse_to_install(file, cat("another ", target.stem().native(), " is, as ", target.native(),
                                ". Add --overwrite to replace it"));
  }

  // A library is tried as the copy, since it may need files that lie beside the original.
  const TemporaryFolder staging(users_plugin_folder());
  const fs::path copy = staging.path() / target.filename();
  AtomicFile output(copy);
  FilePart::whole(file).stream([&](std::string_view bytes) { output.stream() << bytes; });
  output.commit();

  // It comes last, so that it cannot take a name from a plugin that works.
  std::vector<fs::path> files = plugin_files(folders);
  std::erase(files, target);
  files.push_back(is_yaml(file) ? fs::absolute(file) : copy);
  const Catalogue catalogue(files, /*tries_first=*/true);
  PluginReport report = catalogue.plugins().back();
  if (!report.refusal.empty()) refuse_to_install(file, report.refusal);
  for (const std::string& provided : report.provides) {
    const std::string name = split(provided, ' ').back();
    if (provided.starts_with("model ") && !was_there && Store().has_repository({.path = name})) {
      refuse_to_install(file,
                        cat("its ", provided, " would hide the stored one of that name. Rename either"));
    }
  }
  const PresetFile* preset = is_yaml(file) ? catalogue.find_preset_file(report.name) : nullptr;
  if (preset != nullptr && !preset->relative_path().empty() && !was_there) {
    refuse_to_install(file,
                      preset->relative_path() +
                          ": a relative path would lead elsewhere from the copy. Write it in full, or leave "
                          "the file where it is and add its folder to ZOO_PLUGIN_PATH");
  }

  if (!was_there) fs::rename(copy, target);
  if (const auto refused = static_cast<std::int64_t>(catalogue.refused_count()); refused > 0) {
    warn("refused ", count_of(refused, "other plugin file"), "; 'zoo plugins' says why.");
  }
  report.file = target;
  return {report, was_there};
}

PluginReport uninstall_plugin(const std::string& name, const Catalogue& catalogue) {
  std::vector<std::string> installed;
  std::vector<const PluginReport*> found;
  std::string elsewhere;
  for (const PluginReport& plugin : catalogue.plugins()) {
    const bool matches = installed_name(plugin) == name || plugin.file.filename() == name;
    if (is_installed(plugin)) {
      installed.push_back(installed_name(plugin));
      if (matches) found.push_back(&plugin);
    } else if (matches) {
      elsewhere =
          cat(" The one in ", printable(plugin.file.parent_path().native()), " was not added by zoo.");
    }
  }
  if (found.empty()) {
    throw InputError(cat("no plugin named ", quote(name), " is installed in ", users_plugin_folder().native(),
                         '.', elsewhere.empty() ? did_you_mean(name, installed) : elsewhere));
  }
  if (found.size() > 1) {
    throw InputError(cat(quote(name), " is both ", quote(found[0]->file.filename().native()), " and ",
                         quote(found[1]->file.filename().native()), ". Name the file."));
  }
  fs::remove(found[0]->file);
  return *found[0];
}

bool is_installed(const PluginReport& plugin) {
  std::error_code ignored;
  return fs::equivalent(plugin.file.parent_path(), users_plugin_folder(), ignored);
}

std::string installed_name(const PluginReport& plugin) {
  return plugin.name.empty() ? plugin.file.stem().native() : plugin.name;
}

}  // namespace zoo
