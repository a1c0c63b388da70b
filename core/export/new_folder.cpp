#include "core/export/new_folder.h"

#include <unistd.h>

#include <system_error>

#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

fs::path free_place(const fs::path& given) {
  const std::string name = printable(given.native());
  std::error_code ignored;
  fs::path target = fs::weakly_canonical(fs::absolute(given), ignored);
  if (!target.has_filename()) target = target.parent_path();
  if (fs::exists(fs::symlink_status(target, ignored)) &&
      !(fs::is_directory(target, ignored) && fs::is_empty(target, ignored))) {
    throw InputError(cat("-o ", name, " already exists. Choose a new or empty folder."));
  }
  fs::path above = target.parent_path();
  while (above.has_relative_path() && !fs::exists(above, ignored)) above = above.parent_path();
  if (!fs::is_directory(above, ignored) || access(above.c_str(), W_OK) != 0) {
    throw InputError(cat("-o ", name, " does not lie in a folder that can be written."));
  }
  return target;
}

}  // namespace

NewFolder::NewFolder(const fs::path& target) : _target(free_place(target)), _scratch(_target.parent_path()) {}

void NewFolder::publish() const {
  // An empty folder may have been made private.
  if (fs::is_directory(_target)) fs::permissions(draft(), fs::status(_target).permissions());
  fs::rename(draft(), _target);  // It fails if files have turned up there.
  sync_folder(_target.parent_path());
}

}  // namespace zoo
