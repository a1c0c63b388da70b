#include "core/train/folds/cross_validation.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/budget.h"
#include "core/base/console.h"
#include "core/base/format.h"
#include "core/checkpoint/safetensors.h"
#include "core/model/members.h"
#include "core/runtime/runtime.h"
#include "core/settings/assignments.h"
#include "core/settings/fold_settings.h"
#include "core/train/evaluator.h"
#include "core/train/finish.h"
#include "core/train/folds/out_of_fold.h"
#include "core/train/folds/scheduler.h"
#include "core/train/resume.h"
#include "zoo/atomic_file.h"

namespace zoo {
namespace {

using Status = RunSummary::Status;

/// The folds that are finished would not follow them.
void refuse_changes_to_training(const std::vector<std::string>& changes) {
  constexpr std::array harmless{"data.",
                                "predict.",
                                "model.calibration:",
                                "trainer.max_time:",
                                "trainer.metrics:",
                                "trainer.save_every:"};
  for (const std::string& change : changes) {
    if (std::ranges::any_of(harmless, [&](const char* start) { return change.starts_with(start); })) continue;
    throw InputError(cat("--resume: some folds have been trained already, so this cannot change (", change,
                         "). Start a new run."));
  }
}

class CrossValidation {
 public:
  /// Does every check that can be done before the first fit, and writes nothing.
  CrossValidation(const TrainingJob& job, const Model& model, const TrainingData& data)
      : _job(job),
        _model(model),
        _data(data),
        _folds(data.train, read_settings<FoldSettings>(model.settings()).count.value_or(0)),
        _refits(read_settings<FoldSettings>(model.settings())
                    .refits.value_or(_folds.goes_forward() || !family().blends)),
        _progress(starting_progress(job, data)),
        _contest(open_contest()),
        _out_of_fold(model, data.train, _folds, _contest) {
    if (_settings.init_from) {
      _parent.emplace(
          open_model(*_settings.init_from, *job.recipe.extensions, job.recipe.context().cache_dir));
    }
  }

  TrainingResult run() {
    const Session::GracefulStop saves_first;
    _job.folder.begin(to_yaml(_model.recipe().name, _model.settings(), false));
    const LogFile log_file(_job.folder.log());
    announce();
    try {
      train();
    } catch (const Cancelled&) {
      is_stopped();
    } catch (const std::exception& error) {
      _summary.status = Status::Failed;
      _summary.reason = message_of(error);
      _summary.is_users_mistake = dynamic_cast<const InputError*>(&error) != nullptr;
    }
    summarize();
    log_to_file(Severity::Info, _summary.text());
    _summary.save();
    return {_summary, _result};
  }

 private:
  const FamilySpec& family() const { return _model.recipe().family->spec; }
  double seconds() const { return _seconds_before + Session::current().clock.seconds(); }

  /// For training. Selecting, scoring and saving come after it.
  double seconds_left() const {
    if (!_settings.max_seconds) return INFINITY;
    double closing = 0.06 + (0.015 * *_settings.max_seconds) + (3 * _save_seconds);
    for (const Entrant& entrant : _contest.entrants) {
      for (const auto& [fold, own] : entrant.fits) closing += own.predicting_seconds * _valid_per_held_out;
    }
    return *_settings.max_seconds - closing - seconds();
  }

  /// A resumed run keeps what it has begun. Its other candidates are those for the time that it has now.
  Contest open_contest() const {
    Contest fresh = plan_contest(_model, _data.train, _folds, _settings.max_seconds.value_or(INFINITY));
    if (_job.resumed == nullptr) return fresh;
    Contest contest = Contest::load(*_job.resumed);
    std::erase_if(contest.entrants, [](const Entrant& entrant) { return entrant.fits.empty(); });
    if (contest.entrants.empty()) return fresh;
    refuse_changes_to_training(_job.changes);
    for (std::size_t place = 0; Entrant& entrant : fresh.entrants) {
      const auto is_same = [&](const Entrant& other) {
        return other.candidate.name == entrant.candidate.name;
      };
      // In the same place, since a fit's seed follows from that.
      if (std::ranges::none_of(contest.entrants, is_same)) {
        contest.entrants.insert(contest.entrants.begin() + static_cast<std::ptrdiff_t>(place),
                                std::move(entrant));
      }
      place = std::min(place + 1, contest.entrants.size());
    }
    return contest;
  }

  void announce() const {
    inform("Model: ", _model.recipe().name);
    inform("Device: ", describe_runtime());
    inform("Data: ", count_of(std::ssize(_data.train.examples), "example"), " in ", _folds.describe());
    std::vector<std::string> names;
    names.reserve(_contest.entrants.size());
    for (const Entrant& entrant : _contest.entrants) names.push_back(entrant.candidate.name);
    inform("Plan: ", join(names), "; judged by ", _out_of_fold.monitor().name,
           _refits ? ", and then trained again on all examples" : "");
    if (_contest.folds.size() < _folds.count()) {
      inform("There are too many examples for trainer.max_time, so only one fold is trained, and scored on ",
             with_commas(static_cast<std::int64_t>(_contest.most_held_out)), '.');
    }
    for (const std::string& change : _job.changes) inform("Changed ", change);
  }

  void train() {
    Scheduler scheduler({.model = _model,
                         .parent = _parent ? &*_parent : nullptr,
                         .data = _data.train,
                         .folds = _folds,
                         .refits = _refits,
                         .seconds_left = [this] { return seconds_left(); },
                         .is_stopped = [this] { return is_stopped(); },
                         .on_fit = [this](const Entrant& entrant) { note_fit(entrant); }},
                        _contest);
    scheduler.train_folds();
    if (!is_stopped()) {
      _weights = _out_of_fold.select();
      std::vector<std::size_t> chosen;
      for (std::size_t index = 0; index < _weights.size(); ++index) {
        if (_weights[index] > 0) chosen.push_back(index);
      }
      if (_refits) scheduler.refit(chosen);
    }
    save_last();
    if (!is_stopped()) finish();
  }

  bool is_stopped() {
    const Session& session = Session::current();
    if (!session.is_cancelled() && _progress.step < _job.pause_at.value_or(INT64_MAX)) return false;
    _summary.status = Status::Interrupted;
    _summary.signal = session.signal();
    _summary.reason = reason_for_stop(session.signal());
    return true;
  }

  void note_fit(const Entrant& entrant) {
    count_work();
    if (_contest.is_complete(entrant) && !entrant.fits.contains(Entrant::all_examples)) {
      const Standing standing = _out_of_fold.standing_of(entrant);
      inform(entrant.candidate.name, ": ", standing.scores.text(), " in ", format_duration(standing.seconds));
      emit({Event::Kind::Validation,
            standing.scores.text(),
            0,
            0,
            {standing.scores.begin(), standing.scores.end()}});
    }
    if (_since_save.seconds() >=
        _settings.save_every_seconds.value_or(std::clamp(50 * _save_seconds, 2.0, 900.0))) {
      save_last();
    }
  }

  void count_work() {
    _progress.seconds = seconds();
    _progress.step = _progress.examples_seen = 0;
    _progress.training_seconds = _progress.seconds;
    for (const Entrant& entrant : _contest.entrants) {
      for (const auto& [fold, own] : entrant.fits) {
        if (_progress.step == 0) _progress.start = {0, own.start};
        _progress.step += own.steps;
        _progress.examples_seen += own.examples_seen;
      }
    }
  }

  void save_last() {
    const Stopwatch watch;
    count_work();
    CheckpointWriter writer(_job.folder.last());
    Manifest manifest = _model.save_without_weights(writer);
    manifest.step = _progress.step;
    manifest.inputs = _data.inputs;
    manifest.data = _data.hashes;
    _contest.save(writer);
    writer.add(Checkpoint::progress_file, serialize(_progress));
    writer.publish(std::move(manifest));
    _save_seconds = watch.seconds();
    _since_save.restart();
  }

  /// The chosen fits as one model, with these assets.
  std::shared_ptr<Model> assemble(Assets assets) const {
    std::vector<MemberSpec> members;
    NamedTensors weights;
    for (std::size_t index = 0; index < _weights.size(); ++index) {
      const auto& [candidate, fits, share, note] = _contest.entrants[index];
      for (const auto& [fold, own] : fits) {
        if (_weights[index] == 0 || own.weights.empty()) continue;
        // One model alone is stored as any other, so that it can be fine-tuned.
        const bool is_alone = _refits && candidate.values.empty();
        const std::string prefix = is_alone ? "" : member_prefix(members.size());
        for (const auto& [name, tensor] : own.weights) weights[prefix + name] = tensor;
        if (is_alone) continue;
        members.push_back({_refits ? candidate.name : cat(candidate.name, ", fold ", fold + 1),
                           candidate.values,
                           _weights[index] / static_cast<double>(_refits ? 1 : _contest.folds.size())});
      }
    }
    if (!members.empty()) add_members(assets, members);
    auto model = std::make_shared<Model>(_model.recipe(), std::move(assets));
    model->set_weights(weights);
    return model;
  }

  void finish() {
    const HeldOut predicted = _out_of_fold.of_ensemble(_weights);
    Assets assets = _model.assets();
    assets.merge(finishing_assets(_model.task(), [&]() -> const HeldOut& { return predicted; }));
    _result = assemble(std::move(assets));

    _summary.out_of_fold = _contest.entrants.size() > 1
                               ? _out_of_fold.score(predicted)
                               : _out_of_fold.standing_of(_contest.entrants[0]).scores;
    _summary.best = {_progress.step, _summary.out_of_fold};
    const bool has_valid = !_data.valid.examples.empty();
    const Subset held_out{predicted.dataset, predicted.examples};
    Evaluator evaluator(*_result, has_valid ? _data.valid : held_out, family().batch_size);
    _progress.baseline = evaluator.evaluate_baseline().value_or(Scores());
    if (has_valid) _summary.best.scores = evaluator.evaluate().value_or(Scores());
    if (is_stopped()) return;
    _progress.best = _summary.best;
    _summary.baseline_monitor = evaluator.baseline_monitor(_progress.baseline);

    AtomicFile table(_job.folder.out_of_fold(".csv"));
    _model.task().write_held_out(predicted, table.stream());
    table.commit();
    AtomicFile tensors(_job.folder.out_of_fold(".safetensors"));
    write_safetensors(predicted.outputs, [&](std::string_view bytes) { tensors.stream() << bytes; });
    tensors.commit();

    CheckpointWriter writer(_job.folder.best());
    Manifest manifest = _result->save(writer);
    manifest.step = _progress.step;
    manifest.scores = _summary.best.scores;
    manifest.inputs = _data.inputs;
    manifest.data = _data.hashes;
    writer.publish(std::move(manifest));
  }

  void summarize() {
    count_work();
    for (std::size_t index = 0; index < _contest.entrants.size(); ++index) {
      _summary.leaderboard.push_back(_out_of_fold.standing_of(_contest.entrants[index]));
      if (index < _weights.size()) _summary.leaderboard.back().weight = _weights[index];
    }
    if (_summary.status == Status::Finished) {
      const auto trained = std::ranges::count_if(
          _contest.entrants, [&](const Entrant& entrant) { return _contest.is_complete(entrant); });
      _summary.reason = cat("cross-validated ", count_of(trained, "model"), " on ",
                            _contest.folds.size() < _folds.count() ? "one of " : "", _folds.describe(),
                            _refits ? ", and trained again on all examples" : "");
    }
    _summary.folds = _contest.folds.size();
    _summary.run = _job.folder.path();
    _summary.progress = _progress;
    _summary.inputs = _data.inputs;
    _summary.epochs =
        static_cast<double>(_progress.examples_seen) / static_cast<double>(_progress.train_examples);
    _summary.monitor = _out_of_fold.monitor();
    _summary.last_step = _progress.step;
    _summary.is_fine_tune = _settings.init_from.has_value();
    _summary.baseline_rule = _model.task().traits().baseline;
    _summary.device = device().describe();
    _summary.memory_peak = peak_resident_bytes();
    _summary.device_peak = device().memory().value_or(DeviceMemory()).peak;
  }

  const TrainingJob& _job;
  const Model& _model;
  const TrainingData& _data;
  TrainerSettings _settings = read_settings<TrainerSettings>(_model.settings());
  Folds _folds;
  bool _refits;
  Progress _progress;
  double _seconds_before = _progress.seconds;
  Contest _contest;
  OutOfFold _out_of_fold;
  double _valid_per_held_out =
      static_cast<double>(_data.valid.examples.size()) /
      static_cast<double>(scored_examples(_folds, _contest, _contest.folds[0]).size());
  std::optional<Checkpoint> _parent;

  Stopwatch _since_save;
  double _save_seconds = 0;
  std::vector<double> _weights;  // Of each entrant.
  std::shared_ptr<Model> _result;
  RunSummary _summary;
};

}  // namespace

TrainingResult cross_validate(const TrainingJob& job, const std::shared_ptr<Model>& model,
                              const TrainingData& data) {
  if (!ranks().is_alone()) throw InputError("trainer.folds trains on one rank. Run it without mpirun.");
  const TaskTraits traits = model->task().traits();
  if (!traits.predicts || traits.metrics.empty() ||
      job.recipe.family->family->first_stage(job.recipe.context())) {
    throw InputError(cat("trainer.folds: ", job.recipe.name,
                         " cannot be cross-validated, since it has no metric or trains in stages."));
  }
  TrainingResult result = CrossValidation(job, *model, data).run();
  if (!result.model) result.model = model;
  return result;
}

}  // namespace zoo
