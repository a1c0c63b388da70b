#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ledger.h"
#include "core/io/checksum.h"
#include "core/io/file_part.h"
#include "core/metrics/scores.h"
#include "zoo/family.h"

namespace zoo {

/// The XXH3 of each file of data, under "train" or "valid". A folder has none.
using DataHashes = std::map<std::string, std::vector<std::string>>;

/// What manifest.json says about a checkpoint folder.
struct Manifest {
  static constexpr int current_format = 2;
  /// Of one with `differs_from`, which a release that knows only the other would take for a whole model.
  static constexpr int difference_format = 3;

  struct Parent {
    std::string name;  ///< A MODEL.
    Checksum weights;
    std::string plugin_version;  ///< That named those weights.
  };

  std::string zoo_version;
  std::string model;
  std::string family;
  std::string plugin;
  std::string plugin_version;
  std::vector<std::string> parents;  ///< The models it was fine-tuned or averaged from.
  std::int64_t step = 0;
  Scores scores;  ///< On the validation data, if it was evaluated at this step.
  std::vector<std::string> assets;
  Statements inputs;  ///< What became of the data that it was trained and validated on.
  std::map<std::string, Checksum> files;
  DataHashes data;
  /// Set if its weights are only what `trainer.lora` has changed of another model's.
  std::optional<Parent> differs_from;
};

Json manifest_json(const Manifest& manifest);

/// Whether a checkpoint may hold a file of this name.
bool is_plain_name(const std::string& name);

/// Files by their names in a checkpoint.
using CheckpointFiles = std::map<std::string, FilePart>;

/// A saved model: a folder, a pack or an entry of the store. Each file is checked against the manifest when
/// it is asked for.
class Checkpoint {
 public:
  static constexpr const char* manifest_file = "manifest.json";
  static constexpr const char* weights_file = "model.safetensors";
  /// The weights of Manifest::differs_from, where they travel with the checkpoint or its run.
  static constexpr const char* parent_file = "parent.safetensors";
  static constexpr const char* settings_file = "settings.yaml";
  static constexpr const char* trainer_state_file = "trainer.safetensors";
  static constexpr const char* progress_file = "trainer.json";
  static constexpr const char* source_file = "source.txt";  ///< Says what it was imported from.
  static constexpr const char* folds_file = "folds.json";   ///< In a run with folds, what it resumes from.

  /// `owner` is the temporary folder that it lies in, if it does.
  explicit Checkpoint(fs::path folder, std::shared_ptr<const TemporaryFolder> owner = nullptr);
  /// One that is no folder. `name` is what opens it again from anywhere.
  Checkpoint(const std::string& name, CheckpointFiles files);

  /// Opens a checkpoint folder, or a run's best/.
  static Checkpoint open_model(const fs::path& model);

  /// Its folder, or else its name.
  const fs::path& place() const { return _place; }
  bool is_folder() const { return _files.empty(); }
  const Manifest& manifest() const { return _manifest; }
  /// What to call it in messages and lineage: its place, unless that is temporary.
  std::string name() const;
  /// Whether it was made from another tool's checkpoint, and not trained since.
  bool is_imported() const { return _manifest.files.contains(source_file); }

  /// One of its files. Throws an InputError that names the file if that is damaged.
  FilePart verified(const std::string& name) const;
  std::string read(const std::string& name) const { return verified(name).read(); }
  /// With only its size checked.
  FilePart unverified(const std::string& name) const;
  void verify_all() const;

  Assets assets() const;

 private:
  fs::path _place;
  CheckpointFiles _files;  // Unless it is a folder.
  Manifest _manifest;
  std::shared_ptr<const TemporaryFolder> _owner;
};

/// Builds a checkpoint beside its final place, where it appears whole or not at all.
class CheckpointWriter {
 public:
  explicit CheckpointWriter(const fs::path& target);
  CheckpointWriter(const CheckpointWriter&) = delete;
  CheckpointWriter& operator=(const CheckpointWriter&) = delete;
  ~CheckpointWriter();

  void add(const std::string& name, std::string_view bytes);
  void add_streamed(const std::string& name, const std::function<void(const ByteSink&)>& produce);

  /// A checkpoint already at the target moves to `retired`, or is deleted if that is empty. Other files
  /// in its folder stay where they are.
  void publish(Manifest manifest, const fs::path& retired = {});

 private:
  fs::path _target;
  fs::path _staging;
  std::map<std::string, Checksum> _entries;
  std::vector<File> _unsynced;
  bool _is_complete = false;
};

/// Whether the folder has a manifest that can be read.
bool holds_checkpoint(const fs::path& folder);

/// Deletes the files that the folder's manifest lists, and the folder if nothing else is in it.
void remove_checkpoint(const fs::path& folder);

/// Puts one checkpoint in the place of another.
void move_checkpoint(const fs::path& folder, const fs::path& target);

/// Clears up after a CheckpointWriter that was killed.
void recover_checkpoint(const fs::path& target);

}  // namespace zoo
