#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"

namespace zoo {

/// A run's folder, locked against other runs for as long as this object lives.
class RunFolder {
 public:
  static constexpr const char* trace_name = "train.trace.json";

  enum class Mode : std::uint8_t { Create, Overwrite, Resume };

  static constexpr std::string_view set_aside_prefix = "set-aside-";

  /// Throws an InputError if the folder cannot be used in this way. Changes nothing.
  static void check(const fs::path& path, Mode mode);

  /// All ranks but one only read the folder, and take no lock.
  RunFolder(fs::path path, Mode mode, bool is_written = true);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// Removes a folder that it made, unless training began in it.
  ~RunFolder();

  bool is_resumed() const { return _mode == Mode::Resume; }
  bool is_written() const { return _is_written; }
  const fs::path& path() const { return _path; }
  fs::path best() const { return _path / "best"; }
  fs::path last() const { return _path / "last"; }
  fs::path average() const { return _path / "average"; }
  fs::path first_stage() const { return _path / "first_stage"; }
  fs::path demo() const { return _path / "demo"; }
  fs::path config() const { return config_in(_path); }
  fs::path log() const { return _path / "train.log"; }
  fs::path out_of_fold(const char* ending) const { return _path / (std::string("out_of_fold") + ending); }
  fs::path older_checkpoints() const { return _path / "checkpoints"; }
  fs::path to_average() const { return _path / "to_average"; }

  /// The starting model, while best/ holds newer weights that have yet to be compared with it.
  fs::path start() const { return older_checkpoints() / "start"; }
  static fs::path config_in(const fs::path& run) { return run / "config.yaml"; }
  /// How its last command ended. There is none while it trains, nor after a kill.
  static fs::path summary_in(const fs::path& run) { return run / "summary.json"; }
  static std::string step_name(std::int64_t step);
  /// The steps of the step-N checkpoints in `folder`, newest first.
  static std::vector<std::int64_t> steps_in(const fs::path& folder);

  /// The run's last/, checked whole; nothing if the run was stopped before it wrote one. If last/ is
  /// damaged, the error names the file and offers the newest sound checkpoint.
  static std::optional<Checkpoint> open_last(const fs::path& run);

  /// For a run inside another command's folder: opens it as it stands, new or begun.
  static RunFolder open_inner(const fs::path& path, bool is_written = true) {
    return {path, fs::exists(config_in(path)) ? Mode::Resume : Mode::Create, is_written};
  }

  /// Call once all checks have passed. Only now is an overwritten run deleted.
  void begin(const std::string& config_yaml);

 private:
  void finish_overwriting() const;

  fs::path _path;
  Mode _mode;
  bool _is_written;
  bool _remove_at_end = false;
  std::optional<File> _lock;
};

}  // namespace zoo
