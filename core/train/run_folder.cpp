#include "core/train/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/format.h"
#include "core/io/atomic.h"

#include <charconv>
#include "core/train/history.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr const char* lock_name = ".lock";
// The new run's config, while the old run is being deleted. After a kill, the next command finishes the job.
constexpr const char* replacement_name = ".next-config.yaml";
constexpr std::string_view step_prefix = "step-";

bool holds_run(const fs::path& path) {
  const bool has_config = fs::exists(RunFolder::config_in(path)) || fs::exists(path / replacement_name);
  // Other tools also write a config.yaml and a metrics.jsonl.
  return holds_checkpoint(path / "last") || holds_checkpoint(path / "best") ||
         (has_config && fs::exists(path / lock_name));
}

/// A command that was killed while it checked its inputs leaves these.
bool holds_only_leftovers(const fs::path& path) {
  return std::ranges::all_of(fs::directory_iterator(path), [&](const fs::directory_entry& entry) {
    const fs::path name = entry.path().filename();
    return name == lock_name || (name == "demo" && fs::exists(path / lock_name));
  });
}

/// An overwritten first stage, in which only the user's files are left.
bool is_cleared_run(const fs::path& path) {
  return path.filename() == "first_stage" && fs::exists(path / lock_name);
}

/// A run writes an untrained best/, then last/, and only then anything else.
bool has_trained(const fs::path& run) {
  const auto has = [&](const char* name) { return fs::exists(run / name); };
  return has("last") || !RunFolder::steps_in(run / "checkpoints").empty() || has(History::file_name) ||
         (has("best") && Checkpoint(run / "best").manifest().step > 0);
}

/// Removes what a run has written, but for its config. The user's own files stay, wherever they are.
void remove_results(const fs::path& run) {
  const auto remove_steps = [](const fs::path& folder) {
    for (const std::int64_t step : RunFolder::steps_in(folder)) {
      remove_checkpoint(folder / RunFolder::step_name(step));
    }
    rmdir(folder.c_str());
  };
  // Only in a run with folds are these not the user's.
  if (fs::exists(run / "last" / Checkpoint::folds_file)) {
    for (const char* name : {"out_of_fold.csv", "out_of_fold.safetensors"}) fs::remove(run / name);
  }
  if (holds_checkpoint(run / "best") && Checkpoint(run / "best").manifest().differs_from) {
    fs::remove(run / Checkpoint::parent_file);
  }
  std::error_code ignored;
  for (const fs::path& aside : fs::directory_iterator(run / "checkpoints", ignored)) {
    if (!aside.filename().native().starts_with(RunFolder::set_aside_prefix)) continue;
    remove_checkpoint(aside / "last");
    remove_steps(aside);
  }
  for (const char* name : {"last", "checkpoints/start", "best", "average"}) remove_checkpoint(run / name);
  remove_steps(run / "checkpoints");
  remove_steps(run / "to_average");
  for (const fs::path& file : fs::directory_iterator(run)) {
    const std::string name = file.filename();
    if (EventFile::has_name(name) || name == History::file_name || name == "train.log" ||
        name == RunFolder::trace_name) {
      fs::remove(file);
    }
  }

  if (const fs::path stage = run / "first_stage"; holds_run(stage)) {
    remove_results(stage);
    for (const fs::path& file : {RunFolder::summary_in(stage), RunFolder::config_in(stage)}) fs::remove(file);
    // With the user's files in it, the folder must still be known as a run's.
    if (holds_only_leftovers(stage)) fs::remove(stage / lock_name);
    rmdir(stage.c_str());
  }
}

std::optional<File> lock_folder(const fs::path& path) {
  File lock = File::open(path / lock_name, O_RDWR | O_CREAT);
  if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return std::nullopt;  // Some cluster file systems have no locks.
  throw InputError(
      cat(path.native(), " is in use by another zoo train. Wait for it, or choose another folder."));
}

}  // namespace

void RunFolder::check(const fs::path& path, Mode mode) {
  const std::string& name = path.native();
  fs::path existing = fs::absolute(path);
  std::error_code ignored;
  while (!fs::exists(existing, ignored)) existing = existing.parent_path();
  if (!fs::is_directory(existing)) {
    throw InputError(cat("-o ", name, ": ", existing.native(), " is a file, not a folder."));
  }
  if (access(existing.c_str(), W_OK) != 0) {
    throw InputError(cat("-o ", name, ": ", existing.native(), " is not writable."));
  }
  if (fs::exists(path / lock_name)) lock_folder(path);

  if (mode == Mode::Resume) {
    if (!holds_run(path)) {
      throw InputError(cat("--resume: ", name, " holds no run. Leave out --resume to start one."));
    }
  } else if (!holds_run(path)) {
    if (!fs::exists(path) || holds_only_leftovers(path) || is_cleared_run(path)) return;
    throw InputError(
        cat(name, " already exists and holds files that are not a run's. Choose a new or empty folder."));
  } else if (mode == Mode::Create) {
    throw InputError(cat(name,
                         " already holds a run. Add --resume to continue it or --overwrite to replace it, ",
                         "or choose another folder."));
  }
}

RunFolder::RunFolder(fs::path path, Mode mode, bool is_written)
    : _path(std::move(path)), _mode(mode), _is_written(is_written) {
  if (!is_written) return;
  check(_path, mode);
  const bool is_new = fs::create_directories(_path);
  _lock = lock_folder(_path);
  _remove_at_end = is_new;
  finish_overwriting();
  recover_checkpoint(last());
  recover_checkpoint(best());
}

RunFolder::~RunFolder() {
  if (!_remove_at_end) return;
  std::error_code ignored;
  fs::remove_all(demo(), ignored);
  fs::remove(_path / lock_name, ignored);
  fs::remove(_path, ignored);
}

std::string RunFolder::step_name(std::int64_t step) {
  return cat(step_prefix, step);
}

std::vector<std::int64_t> RunFolder::steps_in(const fs::path& folder) {
  std::vector<std::int64_t> steps;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(step_prefix)) continue;
    std::int64_t step = -1;
    std::from_chars(name.data() + step_prefix.size(), name.data() + name.size(), step);
    if (name == step_name(step) && fs::exists(entry.path() / Checkpoint::manifest_file)) {
      steps.push_back(step);
    }
  }
  std::ranges::sort(steps, std::greater());
  return steps;
}

std::optional<Checkpoint> RunFolder::open_last(const fs::path& run) {
  const auto open_whole = [](const fs::path& folder) {
    Checkpoint checkpoint(folder);
    checkpoint.verify_all();
    checkpoint.verified(Checkpoint::progress_file);
    return checkpoint;
  };
  if (!has_trained(run)) return std::nullopt;
  try {
    return open_whole(run / "last");
  } catch (const InputError& damage) {
    for (const std::int64_t step : steps_in(run / "checkpoints")) {
      const fs::path older = run / "checkpoints" / step_name(step);
      Problems problems;
      problems.attempt([&] { open_whole(older); });
      if (!problems.empty()) continue;
      throw InputError(cat(damage.what(), "\nThe checkpoint before it, of step ", with_commas(step),
                           ", is sound. To continue from there:\n  zoo train -o ", shell_word(run.native()),
                           " --resume-from ", shell_word(older.native())));
    }
    throw InputError(cat(damage.what(),
                         "\nThe run has no older sound checkpoint. To keep its best weights, start a ",
                         "new run with --trainer.init_from ", shell_word((run / "best").native())));
  }
}

void RunFolder::begin(const std::string& config_yaml) {
  _remove_at_end = false;
  fs::remove(summary_in(_path));
  replace_file(_mode == Mode::Overwrite ? _path / replacement_name : config(), config_yaml);
  finish_overwriting();
  _mode = Mode::Resume;
}

void RunFolder::finish_overwriting() const {
  if (!fs::exists(_path / replacement_name)) return;
  remove_results(_path);
  fs::rename(_path / replacement_name, config());
}

}  // namespace zoo
