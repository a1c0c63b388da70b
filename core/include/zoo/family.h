#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "zoo/error.h"
#include "zoo/inputs.h"
#include "zoo/loss.h"
#include "zoo/metric.h"
#include "zoo/records.h"
#include "zoo/settings.h"

namespace zoo {

struct Components;
class ForeignSettings;
class Task;  // See task.h. This header stays free of libtorch.
struct Member;

/// Values as a user would write them, by key.
using SettingValues = std::map<std::string, std::string>;

/// What a model needs beside its weights (vocabularies, statistics), by file name. The host stores them.
using Assets = std::map<std::string, std::string>;

struct InputSpec {
  enum class Need : std::uint8_t {
    Always,
    Labels,          ///< Required in `train` and `eval`, refused in `predict`.
    OptionalLabels,  ///< Allowed in `train` and `eval`.
    Optional,
  };

  /// What a request to `zoo serve` may bring.
  enum class Upload : std::uint8_t {
    Lines,
    Table,
    Bytes,
    Fixed,   ///< Only the server's command line gives it.
    Unused,  ///< It has no use in a server.
  };

  std::string name;
  std::string help;
  Need need = Need::Always;
  bool may_be_text = false;  ///< Also a pattern of files or the like, for its reader to check.
  Upload upload = Upload::Lines;
};

/// What Dataset::cost measures, which decides between `trainer.batch_tokens` and `trainer.batch_seconds`.
enum class CostUnit : std::uint8_t { None, Tokens, Seconds };

struct FamilySpec {
  std::string name;
  std::vector<InputSpec> inputs;  ///< The first is the one that needs no name on the command line.
  std::vector<Setting> settings;
  std::vector<std::string> outputs;  ///< Every output that one of its tasks can give to metrics.
  CostUnit cost_unit = CostUnit::None;
  bool takes_loss = false;           ///< Whether it honours `trainer.loss`.
  bool weighs_corpora = false;       ///< Whether its datasets know Dataset::corpus, for `data.weights`.
  std::size_t batch_size = 64;       ///< The default of `--batch-size` in evaluation and prediction.
  bool has_int8 = false;             ///< Whether its predictors heed `wants_int8`.
  std::string served_as = ".jsonl";  ///< The Destination::extension of answers to `POST /predict`.
  /// The endings of `-o` that Predictor::writer knows. The host writes JSON, JSON Lines, CSV, TSV and
  /// Parquet, and refuses other formats.
  std::vector<std::string> formats;
  /// What Predictor::recorder gives. Without it, the host makes its formats of the lines of
  /// Predictor::writer.
  records::Schema results;
  /// The host's format, if that and not the writer is the default: ".csv", ".jsonl", or ".txt" for plain
  /// lines.
  std::string usual_format;
  bool has_cpu_bf16 = false;  ///< Whether its products heed `wants_cpu_bf16`.
  bool blends = false;        ///< Whether it has Family::blend.
  /// What its models do, for `zoo list` and model cards. Best is the name on Hugging Face's hub:
  /// "translation".
  std::string task;
};

/// A trained model that a plugin carries, so that its preset's name works as a MODEL.
struct ShippedWeights {
  /// For the preset's settings. The bytes must outlive the plugin's entry point.
  std::string_view safetensors;
  Assets assets;
  std::string provenance;  ///< What they were trained on, and their limits, for `zoo info`.
};

/// A name that stands for a whole experiment. Any plugin may add one to any family. If its values set
/// `trainer.init_from`, the name also works as a MODEL, and stands for that one.
struct Preset {
  std::string name;  ///< "FAMILY.something"
  std::string summary;
  SettingValues values;
  SettingValues reduced;  ///< Laid over `values` by `zoo check`, to make a big network small.
  std::optional<ShippedWeights> weights;
  SettingValues search;  ///< For `zoo tune` when it is given no space: {"optimizer.lr.log", "0.001,0.03"}.
  std::vector<std::string> languages;  ///< Those that its weights know, as "en".
  std::string licence;                 ///< That of its weights, as "apache-2.0".
  std::uint64_t download_bytes = 0;    ///< What `trainer.init_from` fetches.
};

/// What the host hands to a family. Copy what a task needs later.
struct Context {
  const Settings& settings;
  std::filesystem::path cache_dir;
  const Loss* loss = nullptr;  ///< What `trainer.loss` names; null leaves the choice to the family.
  const Components* components = nullptr;  ///< The host always gives them.
};

/// Generated data that a model of the family learns in seconds.
struct Demo {
  Corpus train;
  Corpus valid;
  SettingValues values;
};

/// A run that comes before another, on the same training inputs, assets and architecture. Its best weights
/// start that one.
struct FirstStage {
  std::string name;      ///< "FAMILY.something"
  SettingValues values;  ///< Laid over the family's defaults.
  double time_share;     ///< Of `trainer.max_time`.
};

/// One of the models that a run trains on each fold, to select an ensemble from.
struct Candidate {
  std::string name;
  /// Laid over the family's defaults. The run's assets serve it too, so these must not change them.
  SettingValues values;
  double seconds = 1;  ///< A guess at one pass over the examples on one thread, to plan the time with.
  double passes = 1;   ///< How many of those it usually takes.
  double bytes_per_example = 0;  ///< What its training keeps in memory.
};

/// Another tool's output beside the labels, as metrics need it.
struct GivenPredictions {
  std::vector<std::string> outputs;  ///< The names of the numbers and texts that `read` passes on.
  std::vector<std::string> metrics;  ///< Reported unless `trainer.metrics` is set.
  /// Passes on all examples, some at a time, and returns their number. It is called once.
  std::function<std::size_t(const std::function<void(const Observations&)>& observe)> read;
  /// What is no metric of examples, as Scorer::figures.
  std::vector<std::pair<std::string, double>> figures;
};

/// What has changed since an older version of a plugin stored a model.
struct Upgrade {
  std::map<std::string, std::string> keys;     ///< Each old setting's new key, or "" if it is gone.
  std::map<std::string, std::string> tensors;  ///< How names started, and how they start now.
  std::function<void(Assets& assets)> assets;  ///< It may be empty.
};

/// A kind of model: its inputs, settings and tasks.
class Family {
 public:
  virtual ~Family();

  virtual FamilySpec spec() const = 0;

  /// Rewrites another tool's keys, if it finds any, as this family's. It sees what the user gave `zoo train`,
  /// unless that names another family's model.
  virtual void import_settings(ForeignSettings& settings) const;

  /// Reports the mistakes that a quick look shows, such as a label column that is not in the header. They
  /// are listed with the host's own before any work starts. `train` leaves out pipes.
  virtual void check(const Context& context, const Inputs& train, Problems& problems) const;

  /// Learns the assets from the training data. `inherited` holds those of `trainer.init_from`, or is null.
  /// Trials of `zoo tune` share them unless they differ in `data.*`, the loss, Scope::Assets, or a Boolean or
  /// a Choice of Scope::Architecture, so let them depend on no other setting.
  virtual Assets prepare(const Context& context, const Inputs& train, const Assets* inherited) const = 0;

  /// It is asked for only without `trainer.init_from`. The default is none.
  virtual std::optional<FirstStage> first_stage(const Context& context) const;

  /// A task with fresh weights; the host has seeded libtorch, and loads saved weights afterwards.
  virtual std::unique_ptr<Task> create_task(const Context& context, const Assets& assets) const = 0;

  /// What to train on each of `trainer.folds`, in the order of their worth. By default there are none, and
  /// the run trains the one model that its settings describe.
  virtual std::vector<Candidate> portfolio(const Context& context, const Assets& assets,
                                           std::size_t examples) const;

  /// A task that gives the weighted mean of the members' outputs. They were made from the same assets, and
  /// outlive it. The host stores their weights, so its own network may be empty. See FamilySpec::blends.
  virtual std::unique_ptr<Task> blend(const Context& context, const Assets& assets,
                                      const std::vector<Member>& members) const;

  /// For `zoo export`: writes the examples that training would see, in another tool's format. The default
  /// refuses.
  virtual void export_examples(const Context& context, const Inputs& inputs,
                               const std::filesystem::path& output) const;

  /// For `zoo eval --predictions`, where that needs no task. `assets` gives the model's, or none for a name
  /// without weights, and may download the model. The default leaves it to Task::load_predictions.
  virtual std::optional<GivenPredictions> open_predictions(const Context& context, const Inputs& inputs,
                                                           const InputFile& file,
                                                           const std::function<Assets()>& assets) const;

  /// For a checkpoint that this version of the plugin stored. Its files stay as they are. The default changes
  /// nothing.
  virtual Upgrade upgrade_from(const std::string& plugin_version) const;

  virtual Demo write_demo(const std::filesystem::path& folder, std::uint64_t seed) const = 0;
};

}  // namespace zoo
