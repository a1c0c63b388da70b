#include "core/train/trainer.h"

#include <ATen/record_function.h>

#include <cmath>

#include "core/base/budget.h"
#include "core/base/format.h"
#include "core/memory/allocator.h"
#include "core/model/lora.h"
#include "core/model/upgrade.h"
#include "core/runtime/runtime.h"
#include "core/settings/assignments.h"
#include "core/train/finish.h"
#include "core/train/resume.h"
#include "zoo/parallel.h"

namespace zoo {
namespace {

using Status = RunSummary::Status;

constexpr std::size_t trial_batches = 2;

/// While it lives, the network holds the moving average of its weights, if there is one.
class Averaged {
 public:
  explicit Averaged(const Updater& updater) : _updater(updater) { _updater.swap_average(); }
  Averaged(const Averaged&) = delete;
  Averaged& operator=(const Averaged&) = delete;
  ~Averaged() { _updater.swap_average(); }  // NOLINT(bugprone-exception-escape): it allocates nothing.

 private:
  const Updater& _updater;
};

Sampler::Options sampler_options(const Model& model) {
  const Settings& settings = model.settings();
  const FamilySpec& family = model.recipe().family->spec;
  const auto batch = read_settings<BatchSettings>(settings, family.cost_unit);
  const Batching batching = model.task().traits().grows
                                ? Batching{UINT32_MAX}
                                : Batching{batch.cost.value_or(batch.examples), batch.cost.has_value()};
  const std::size_t smallest = model.task().traits().smallest_piece;
  if (smallest > 1 && batching == Batching{1, false}) {
    throw InputError(cat(settings.locate("trainer.batch_size"),
                         ": this network normalises over its batch, so it needs 2 or more."));
  }
  if (const auto pieces = static_cast<double>(batch.pieces);
      pieces > 1 && !batching.by_cost && batching.size / pieces < static_cast<double>(smallest)) {
    throw InputError(cat(settings.locate("trainer.accumulate"), ": a batch of ", batching.size,
                         " cannot be cut into ", pieces, " pieces, since this network's smallest is ",
                         smallest, '.'));
  }
  return {.batching = batching,
          .uses_buckets = batch.uses_buckets,
          .smallest_batch = smallest,
          .seed = static_cast<std::uint64_t>(settings.integer("seed")),
          .mixture = {.weights = read_settings<DataSettings>(settings, family).corpus_weights,
                      .epoch_size = read_settings<TrainerSettings>(settings).epoch_size}};
}

}  // namespace

Trainer::Trainer(const TrainingJob& job, const Model& model, const TrainingData& data)
    : _job(job),
      _model(model),
      _valid(data.valid),
      _settings(read_settings<TrainerSettings>(job.recipe.settings)),
      _progress(starting_progress(job, data)),
      _sampler(*data.train.dataset, data.train.examples, sampler_options(model), _progress.cursor),
      _updater(make_updater(model, data.train)),
      _evaluator(model.task(), job.recipe, data.valid, model.recipe().family->spec.batch_size),
      _checkpointer(job.folder, model, _evaluator.monitor(), _progress, data.inputs, data.hashes,
                    job.resumed),
      _limits(_settings, _progress),
      _schedule(make_schedule(read_settings<OptimizerSettings>(model.settings()))) {
  if (job.resumed != nullptr) restore();
  // A fault in validation should show now, before anything is written.
  const Stopwatch watch;
  if (!job.keep_best) _evaluator.evaluate(trial_batches);
  _validation_seconds = watch.seconds();
  plan_memory();
}

void Trainer::restore() {
  if (const auto limit = _limits.reached(); limit && !_job.changes.empty()) {
    throw InputError(cat("--resume: the run has ", *limit, ", so the change would have no effect (",
                         join(_job.changes), "). Raise that limit too."));
  }
  if (_progress.latest.step >= 0 && !_progress.latest.scores.contains(_evaluator.monitor().name)) {
    throw InputError(cat("--resume: the run was never scored on ", _evaluator.monitor().name,
                         ", so that cannot become its first metric. List it after the others."));
  }
  if (is_of_format_1(*_job.resumed)) score_best_again();
  const SafetensorsFile state =
      upgraded_tensors(*_model.recipe().family, *_job.resumed, Checkpoint::trainer_state_file);
  for (const auto& [name, tensor] : _updater->state()) state.read_into(name, tensor);
  _updater->swap_average();
  _updater->take_movement();
}

/// Format 1 scored fewer examples, and some in another way, so its figures would be unfair to later ones.
void Trainer::score_best_again() {
  if (_checkpointer.best().scores.empty()) return;
  _model.load_weights(Checkpoint(_job.folder.best()));
  ranks().max({0});  // Nobody is still reading when the leader writes.
  if (const std::optional<Scores> scores = _evaluator.evaluate()) {
    _checkpointer.correct_best(*scores);
    if (_progress.best.step == _checkpointer.best().step) _progress.best.scores = *scores;
    if (_progress.start.step == _checkpointer.best().step) _progress.start.scores = *scores;
  }
  _progress.baseline = _evaluator.evaluate_baseline().value_or(_progress.baseline);
  _model.load_weights(*_job.resumed);
}

void Trainer::plan_memory() {
  const auto memory_flag = static_cast<std::size_t>(_model.settings().optional_integer("memory").value_or(0));
  const auto device_flag = _model.settings().optional_integer("device-memory");
  const std::string arithmetic = cat(compute_device().type(), ' ', precision(), ' ', thread_count(), ' ',
                                     ranks().seat.size, device_flag ? cat(' ', *device_flag) : "");
  const bool is_resumed = _job.resumed != nullptr;
  const bool has_same_flags =
      is_resumed && _progress.arithmetic == arithmetic && _progress.memory_flag == memory_flag;
  // The ranks share one plan, since only the leader's is saved.
  const std::vector<double> agreed = ranks().max({ranks().is_leader() && has_same_flags ? 1.0 : 0.0,
                                                  -static_cast<double>(TensorAllowance::affordable())});
  const bool keeps_flags = agreed[0] > 0;
  if (!keeps_flags || memory_flag == 0) _progress.tensor_allowance = static_cast<std::size_t>(-agreed[1]);
  // Without its flag the bound is what is free today, so the pieces are found anew.
  const bool keeps_pieces =
      keeps_flags && (compute_device().is_cpu() ? memory_flag != 0 : device_flag.has_value());
  if (keeps_pieces && _updater->splitter() != nullptr) _updater->splitter()->set_limit(_progress.piece_limit);

  const char* const outcome =
      ", so the results may differ in rounding, and in the draws of dropout, from an unbroken run's.";
  if (is_resumed && !keeps_flags) {
    inform("The device, --precision, --threads, a bound on memory or the number of ranks differs from before",
           outcome);
  } else if (is_resumed && !keeps_pieces && _progress.piece_limit != Splitter::unlimited) {
    inform("This run split its batches to fit the memory that was free, and now finds its pieces anew",
           outcome);
  }
  _progress.memory_flag = memory_flag;
  _progress.arithmetic = arithmetic;
}

void Trainer::announce() {
  inform("Model: ", _model.recipe().name, ", ", _updater->describe());
  inform("Device: ", describe_runtime());
  inform("Data: ", count_of(static_cast<std::int64_t>(_progress.train_examples), "example"),
         " for training, ", with_commas(static_cast<std::int64_t>(_progress.valid_examples)),
         " for validation");
  inform("Plan: ", _limits.describe_plan(_sampler.batches_per_epoch()), ", ",
         with_commas(std::ssize(_sampler.batch())), " examples in the first; best/ follows ",
         _evaluator.monitor().name);
  if (const double warmup = read_settings<ScheduleSettings>(_model.settings()).warmup_steps;
      _settings.max_steps && static_cast<double>(*_settings.max_steps) < warmup) {
    warn("the run ends during optimizer.warmup_steps, so the learning rate never reaches optimizer.lr.");
  }
  if (_job.resumed == nullptr) return;
  inform("Resuming at step ", with_commas(_progress.step), " from ", _job.resumed->place().native());
  for (const std::string& change : _job.changes) inform("Changed ", change);
}

RunSummary Trainer::run() {
  const Session::GracefulStop saves_first;
  std::optional<LogFile> log_file;
  if (_job.folder.is_written()) {
    _job.folder.begin(to_yaml(_model.recipe().name, _model.settings(), false));
    log_file.emplace(_job.folder.log());
    if (_job.profiles) _profiler.emplace(_job.folder.path() / RunFolder::trace_name);
    if (_model.lora() != nullptr) _model.lora()->parent().keep_in(_job.folder.path());
  }
  announce();
  if (_job.resumed == nullptr) _checkpointer.offer_best({.step = 0});
  if (!_checkpointer.has_last() || !_job.changes.empty()) save_last();

  Ending end{Status::Failed, ""};
  try {
    end = close(loop());
    if (end.status == Status::Finished && !finish_best(_model, _job.folder, _valid)) {
      synchronise_ranks();
      end = ending().value_or(end);
    }
  } catch (const std::exception& error) {
    end = {Status::Failed, message_of(error), dynamic_cast<const InputError*>(&error) != nullptr};
  }
  _display.reset();
  _limits.tick(0);
  const RunSummary summary = summarize(end);
  log_to_file(Severity::Info, summary.text());
  if (_job.folder.is_written()) summary.save();
  return summary;
}

Trainer::Ending Trainer::loop() {
  if (_job.folder.is_written()) _history = std::make_unique<History>(_job.folder.path(), _progress);
  while (true) {
    if (_progress.is_validation_due) validate();
    _limits.tick(closing_seconds());
    const bool is_save_due = synchronise_ranks();
    std::optional<Ending> end = ending();
    std::optional<std::string> failure = end || is_save_due ? settle() : std::nullopt;
    if (end && !failure) return *std::move(end);
    if (is_save_due && !failure && _progress.health.is_sound()) save_last();
    if (!failure) failure = step();
    if (failure) return {Status::Failed, *std::move(failure)};
  }
}

bool Trainer::synchronise_ranks() {
  const Session& session = Session::current();
  const std::vector<double> agreed =
      ranks().max({session.is_cancelled() ? 1.0 : 0.0, static_cast<double>(session.signal()),
                   _progress.time_done, _checkpointer.is_save_due() ? 1.0 : 0.0});
  _is_cancelled = agreed[0] > 0;
  _signal = static_cast<int>(agreed[1]);
  _progress.time_done = agreed[2];
  return agreed[3] > 0;
}

std::optional<Trainer::Ending> Trainer::ending() const {
  if (_signal != 0 || _is_cancelled) return Ending{Status::Interrupted, reason_for_stop(_signal)};
  if (_progress.step == _job.pause_at) return Ending{Status::Interrupted, "paused"};
  if (_job.keep_best && _progress.step == 0) return std::nullopt;  // A fold must give a model.
  if (std::optional<std::string> limit = _limits.reached()) {
    return Ending{Status::Finished, *std::move(limit)};
  }
  if (_progress.step > 0 && _limits.done(_sampler.epochs_done()) >= _job.review_at.value_or(INFINITY)) {
    return Ending{Status::Interrupted, "paused for review"};
  }
  return std::nullopt;
}

double Trainer::closing_seconds() const {
  if (_job.keep_best) return _step_seconds + _validation_seconds;
  const double rounds = _progress.to_average.empty() ? 1 : 2.5;
  return 0.1 + _step_seconds + (1.2 * rounds * (_validation_seconds + (2 * _checkpointer.save_seconds())));
}

std::optional<std::string> Trainer::step() {
  if (_profiler) _profiler->before_step();
  const Stopwatch watch;
  if (!_display) _display.emplace(_limits.done(_sampler.epochs_done()));
  _learning_rate = _schedule(_progress.step, _limits.done(_sampler.epochs_done()));
  const std::size_t examples = _sampler.batch().size();
  PendingResult result = _updater->start({.batch = _sampler.batch(),
                                          .following_batch = _sampler.following_batch(),
                                          .step = _progress.step,
                                          .epoch = _progress.cursor.epoch,
                                          .learning_rate = _learning_rate,
                                          .tensor_allowance = _progress.tensor_allowance});
  const bool ends_epoch = _sampler.advance();
  ++_progress.step;
  _progress.cursor = _sampler.cursor();
  _progress.examples_seen += static_cast<std::int64_t>(examples);
  _progress.is_validation_due =
      _settings.valid_every ? _progress.step % *_settings.valid_every == 0 : ends_epoch;

  // A GPU's result is read one update late, so that it has the next to work on meanwhile.
  std::optional<std::string> failure = settle();
  _queued = {std::move(result), _limits.done(_sampler.epochs_done())};
  const bool ends_window = _progress.is_validation_due || _progress.step % _settings.log_every == 0;
  if (!failure && (ends_window || compute_device().is_cpu())) failure = settle();

  _step_seconds = watch.seconds();
  _progress.training_seconds += _step_seconds;
  _window.examples += static_cast<double>(examples);
  _window.seconds += _step_seconds;
  show_progress(examples);
  if (ends_window) record_window();
  return failure;
}

std::optional<std::string> Trainer::settle() {
  const std::optional<Queued> queued = std::exchange(_queued, std::nullopt);
  if (!queued) return std::nullopt;
  const StepResult result = queued->result();
  for (const auto& [name, value] : result.loss) _window.sums.add(name, value);
  if (!_grows) {
    _window.sums.add("gradient_norm",
                     result.outcome == StepResult::Outcome::ScaleTooLarge ? 0 : result.gradient_norm);
  }
  _window.steps += 1;
  return _progress.health.observe(result, _settings.max_bad_steps, queued->done);
}

void Trainer::show_progress(std::size_t examples) {
  const double done = _limits.done(_sampler.epochs_done());
  if (!_display || !_display->add(examples) || _window.steps == 0) return;
  const std::string status = device().status();
  _display->show(
      cat("step ", with_commas(_progress.step), ", loss ",
          format_number(_window.sums.get("loss") / _window.steps), status.empty() ? "" : ", ", status),
      done, {.step = _progress.step, .figures = {{"loss", _window.sums.get("loss") / _window.steps}}});
}

void Trainer::record_window() {
  const Window window = std::exchange(_window, {});
  if (window.steps == 0 || !_history) return;
  Scores figures;
  for (const auto& [name, sum] : window.sums) figures.add(name, sum / window.steps);
  figures.add("lr", _learning_rate);
  figures.add("examples_per_second", window.examples / window.seconds);
  _history->record(_progress.step, _sampler.epochs_done(), "train", figures);
}

bool Trainer::validate() {
  RECORD_USER_SCOPE("validation");
  const Averaged averaged(*_updater);
  const bool is_start = _progress.start.step < 0;
  const std::optional<Scores> baseline = is_start ? _evaluator.evaluate_baseline() : _progress.baseline;
  const Stopwatch watch;
  _evaluator.calibrate();
  const std::optional<Scores> scores = _evaluator.evaluate();
  if (!baseline || !scores) {
    synchronise_ranks();
    return false;
  }
  _validation_seconds = watch.seconds();
  if (!std::isfinite(scores->get("loss"))) warn("the validation loss is not finite (NaN or infinite).");

  const Evaluation evaluation{_progress.step, *scores};
  const bool is_best = is_start || _evaluator.monitor().prefers(*scores, _progress.best.scores);
  _progress.baseline = *baseline;
  _progress.latest = evaluation;
  if (is_start) _progress.start = evaluation;
  if (is_best) _progress.best = evaluation;
  if (is_best && _job.keep_best) _job.keep_best();
  _progress.validations_since_best = is_best ? 0 : _progress.validations_since_best + 1;
  _progress.is_validation_due = false;

  if (_history) _history->record(_progress.step, _sampler.epochs_done(), "valid", *scores);
  _checkpointer.offer_best(evaluation);
  _checkpointer.offer_for_average(evaluation);
  emit({Event::Kind::Validation,
        scores->text(),
        _limits.done(_sampler.epochs_done()),
        _progress.step,
        {scores->begin(), scores->end()}});

  std::string line =
      is_start ? "Starting model: " + scores->text()
               : cat("Step ", with_commas(_progress.step), ", epoch ", std::ceil(_sampler.epochs_done()),
                     ": ", scores->text(), is_best && _checkpointer.best().step > 0 ? " (best)" : "");
  for (const auto& [name, signature] : _evaluator.signatures()) {
    if (is_start) line += cat("\n  ", name, ": ", signature);
  }
  if (!is_start && !_evaluator.samples().empty()) line += '\n' + join(_evaluator.samples(), "\n");
  // Small tables take many epochs a second, and nobody reads that fast.
  if (is_start || _since_validation_shown.seconds() >= 1) {
    inform(line);
    _since_validation_shown.restart();
  } else {
    log_to_file(Severity::Info, line);
  }
  return true;
}

void Trainer::save_last() {
  const Averaged averaged(*_updater);
  _progress.piece_limit =
      _updater->splitter() != nullptr ? _updater->splitter()->limit() : Splitter::unlimited;
  _checkpointer.save_last(_updater->state());
}

Trainer::Ending Trainer::close(Ending end) {
  record_window();
  if (_profiler) _profiler->finish();
  if (end.status == Status::Failed) return end;
  if (end.status == Status::Finished) {
    if (_progress.step == 0) {
      return {Status::Failed,
              cat(end.reason, " before the first step, so nothing was learnt. Allow more time.")};
    }
    const auto movement = _progress.step > _first_step ? _updater->take_movement() : std::nullopt;
    if (std::optional<std::string> failure = _progress.health.final_verdict(movement)) {
      return {Status::Failed, *std::move(failure)};
    }
    const bool needs_validation =
        _progress.latest.step != _progress.step || _checkpointer.best().scores.empty();
    if (needs_validation && !validate()) end = ending().value_or(end);
  }
  if (_job.review_at && !_is_cancelled && _progress.latest.step != _progress.step) validate();
  if (_progress.health.is_diverging()) {
    return {end.status,
            end.reason + ". The loss was diverging, so last/ is the sound checkpoint from before"};
  }
  if (end.status == Status::Finished && !std::isfinite(_progress.latest.scores.get("loss"))) {
    return {Status::Failed,
            "the validation loss is not finite (NaN or infinite). Lower optimizer.lr, or look for extreme "
            "values in the validation data."};
  }
  save_last();
  _updater->swap_average();
  if (end.status == Status::Finished && !average_at_end()) return ending().value_or(end);
  return end;
}

bool Trainer::average_at_end() {
  if (_settings.averaging == TrainerSettings::Averaging::None) return true;
  synchronise_ranks();  // Nobody reads before the leader has written.
  const std::vector<Checkpoint> checkpoints = _checkpointer.to_average();
  const auto count = static_cast<double>(checkpoints.size());
  if (const std::vector<double> bounds = ranks().max({count, -count}); bounds[0] != -bounds[1]) {
    throw InputError(
        "trainer.average: the ranks see different checkpoints. Put the run on a file system that they "
        "share.");
  }
  if (checkpoints.size() < 2) {
    warn("trainer.average: the run had fewer than two validations to average. Lower trainer.valid_every.");
    return true;
  }
  std::vector<std::string> folders;
  folders.reserve(checkpoints.size());
  for (const Checkpoint& checkpoint : checkpoints) folders.push_back(fs::absolute(checkpoint.place()));
  _model.load_average(checkpoints);
  _evaluator.calibrate();
  const std::optional<Scores> scores = _evaluator.evaluate();
  synchronise_ranks();
  if (!scores) return false;
  _checkpointer.save_average({_progress.step, *scores}, folders);
  inform("Average of ", folders.size(), " validations: ", scores->text(),
         _checkpointer.best_is_average() ? " (best)" : "");
  return true;
}

RunSummary Trainer::summarize(const Ending& end) const {
  return {.status = end.status,
          .reason = end.reason,
          .signal = _signal,
          .is_users_mistake = end.is_users_mistake,
          .run = _job.folder.path(),
          .progress = _progress,
          .inputs = _checkpointer.inputs(),
          .epochs = _sampler.epochs_done(),
          .monitor = _evaluator.monitor(),
          .best = _checkpointer.best(),
          .best_is_average = _checkpointer.best_is_average(),
          .last_step = _checkpointer.last_step(),
          .is_fine_tune = _settings.init_from.has_value(),
          .predicts = _model.task().traits().predicts,
          .baseline_rule = _model.task().traits().baseline,
          .baseline_monitor = _evaluator.baseline_monitor(_progress.baseline),
          .device = device().describe(),
          .memory_peak = peak_resident_bytes(),
          .device_peak = device().memory().value_or(DeviceMemory()).peak,
          .ranks = ranks().seat.size};
}

}  // namespace zoo
