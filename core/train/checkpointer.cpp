#include "core/train/checkpointer.h"

#include <algorithm>

#include "core/checkpoint/safetensors.h"
#include "zoo/fine_tuning.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// Whether this is a fine-tune with too few validation examples to say if it helps.
bool cannot_be_judged(const Model& model, const Progress& progress) {
  const auto* guard = dynamic_cast<const FineTuneGuard*>(&model.task());
  return guard != nullptr && model.settings().has("trainer.init_from") &&
         !model.settings().has("trainer.folds") && progress.valid_examples < guard->least_valid_examples();
}

}  // namespace

Checkpointer::Checkpointer(const RunFolder& folder, const Model& model, Monitor monitor, Progress& progress,
                           Statements inputs, DataHashes hashes, const Checkpoint* resumed)
    : _folder(folder),
      _model(model),
      _monitor(std::move(monitor)),
      _progress(progress),
      _inputs(std::move(inputs)),
      _hashes(std::move(hashes)),
      _settings(read_settings<TrainerSettings>(model.settings())),
      _needed_by_last(progress.to_average) {
  if (resumed == nullptr) return;
  std::error_code ignored;
  if (fs::equivalent(resumed->place(), folder.last(), ignored)) _last_step = progress.step;
  // best/ may be newer than the checkpoint, so it speaks for itself.
  try {
    const Checkpoint best(folder.best());
    best.verify_all();
    _best = {best.manifest().step, best.manifest().scores};
    _best_is_average = best.manifest().parents.size() > 1;
  } catch (const InputError& damage) {
    warn(damage.what(), " The next validation replaces it.");
  }
}

bool Checkpointer::is_save_due() const {
  if (_progress.step == _last_step || !_folder.is_written()) return false;
  if (is_on_schedule(_progress.step)) return true;
  return _since_save.seconds() >=
         _settings.save_every_seconds.value_or(std::clamp(100 * _save_seconds, 2.0, 900.0));
}

void Checkpointer::save_last(const NamedTensors& trainer_state) {
  if (!_folder.is_written()) return;
  if (!_model.is_finite()) {
    throw std::runtime_error("the weights are no longer finite (NaN or infinite). Lower optimizer.lr.");
  }
  const Stopwatch watch;
  CheckpointWriter writer(_folder.last());
  Manifest manifest = _model.save(writer);
  manifest.step = _progress.step;
  manifest.inputs = _inputs;
  manifest.data = _hashes;
  if (_progress.latest.step == _progress.step) manifest.scores = _progress.latest.scores;
  writer.add_streamed(Checkpoint::trainer_state_file,
                      [&](const ByteSink& sink) { write_safetensors(trainer_state, sink); });
  writer.add(Checkpoint::progress_file, serialize(_progress));

  writer.publish(std::move(manifest), place_for_last());
  _last_step = _progress.step;
  _keeps_last = !_settings.save_every_steps || _settings.save_every_seconds || is_on_schedule(_progress.step);
  _needed_by_last = _progress.to_average;

  // Stopped now, the run would otherwise stand for a model that it has not trained.
  if (_progress.step > 0 && _progress.latest.step <= 0 && (_best.step == 0 || _best.scores.empty()) &&
      !cannot_be_judged(_model, _progress)) {
    fs::create_directories(_folder.older_checkpoints());
    save_model(_folder.best(), {_progress.step}, {}, _best.step == 0 ? _folder.start() : fs::path());
    _best = {_progress.step};
  }
  remove_unwanted();
  _save_seconds = std::max(_save_seconds / 2, watch.seconds());
  _since_save.restart();
}

/// Where the present last/ goes when it is replaced; nowhere if that is empty.
fs::path Checkpointer::place_for_last() const {
  if (!fs::exists(_folder.last()) || _last_step == _progress.step || !_keeps_last) return {};
  fs::create_directories(_folder.older_checkpoints());
  return _last_step ? _folder.older_checkpoints() / RunFolder::step_name(*_last_step)
                    : set_aside_later_checkpoints() / "last";
}

/// After a step back with --resume-from, they belong to a future that will not happen.
fs::path Checkpointer::set_aside_later_checkpoints() const {
  const fs::path checkpoints = _folder.older_checkpoints();
  fs::path aside;
  for (int number = 1; aside.empty() || !fs::create_directory(aside); ++number) {
    aside = checkpoints / cat(RunFolder::set_aside_prefix, number);
  }
  for (const std::int64_t step : RunFolder::steps_in(checkpoints)) {
    if (step > _progress.step) {
      fs::rename(checkpoints / RunFolder::step_name(step), aside / RunFolder::step_name(step));
    }
  }
  inform("The later checkpoints move to ", aside.native(), '.',
         _best.step > _progress.step ? cat(" best/ stays that of step ", _best.step, " until it is beaten.")
                                     : "");
  return aside;
}

void Checkpointer::remove_unwanted() const {
  if (!_folder.is_written()) return;
  const std::int64_t keep = _settings.keep_last;
  std::int64_t kept_by_steps = 1;
  std::int64_t kept_by_time = 1;
  for (const std::int64_t step : RunFolder::steps_in(_folder.older_checkpoints())) {
    if (step < _progress.step && ++(is_on_schedule(step) ? kept_by_steps : kept_by_time) > keep) {
      remove_checkpoint(_folder.older_checkpoints() / RunFolder::step_name(step));
    }
  }
  for (const std::int64_t step : RunFolder::steps_in(_folder.to_average())) {
    const auto is_in = [&](const auto& list) {
      return std::ranges::count(list, step, &Evaluation::step) > 0;
    };
    if (!is_in(_progress.to_average) && !is_in(_needed_by_last)) {
      remove_checkpoint(_folder.to_average() / RunFolder::step_name(step));
    }
  }
}

void Checkpointer::save_model(const fs::path& target, const Evaluation& evaluation,
                              const std::vector<std::string>& averaged, const fs::path& retired) {
  if (!_folder.is_written()) return;
  CheckpointWriter writer(target);
  Manifest manifest = _model.save(writer);
  manifest.step = evaluation.step;
  manifest.scores = evaluation.scores;
  manifest.inputs = _inputs;
  manifest.data = _hashes;
  if (!averaged.empty()) manifest.parents = averaged;
  writer.publish(std::move(manifest), retired);
}

void Checkpointer::offer_best(const Evaluation& evaluation, const std::vector<std::string>& averaged) {
  if (_folder.is_written() && fs::exists(_folder.start() / Checkpoint::manifest_file)) {
    if (_best.scores.empty() && !_monitor.prefers(evaluation.scores, _progress.start.scores)) {
      move_checkpoint(_folder.start(), _folder.best());
      _best = _progress.start;
    }
    remove_checkpoint(_folder.start());
  }
  if (cannot_be_judged(_model, _progress)) {
    if (evaluation.step > 0 && !_best.scores.empty()) return;
    if (evaluation.step == 0 && evaluation.scores.empty()) {
      warn("too few validation examples to judge a fine-tune (", _progress.valid_examples,
           "), so best/ stays the starting model, and only last/ is trained. Give more data.");
    }
  }
  if ((!_best.scores.empty() && !_monitor.prefers(evaluation.scores, _best.scores)) || !_model.is_finite()) {
    return;
  }
  save_model(_folder.best(), evaluation, averaged);
  _best = evaluation;
  _best_is_average = !averaged.empty();
}

void Checkpointer::correct_best(const Scores& scores) {
  _best.scores = scores;
  if (_folder.is_written()) save_model(_folder.best(), _best, Checkpoint(_folder.best()).manifest().parents);
}

void Checkpointer::offer_for_average(const Evaluation& evaluation) {
  using enum TrainerSettings::Averaging;
  if (_settings.averaging == None || evaluation.step == 0) return;
  std::vector<Evaluation> kept = _progress.to_average;
  kept.push_back(evaluation);
  if (std::ssize(kept) > _settings.average_count) {
    const auto is_worse = [&](const Evaluation& a, const Evaluation& b) {
      return _monitor.prefers(b.scores, a.scores);
    };
    kept.erase(_settings.averaging == Last ? kept.begin() : std::ranges::min_element(kept, is_worse));
  }
  if (kept.back().step != evaluation.step) return;
  save_model(_folder.to_average() / RunFolder::step_name(evaluation.step), evaluation);
  _progress.to_average = std::move(kept);
  remove_unwanted();
}

std::vector<Checkpoint> Checkpointer::to_average() const {
  std::vector<Checkpoint> sound;
  for (const Evaluation& evaluation : _progress.to_average) {
    try {
      Checkpoint checkpoint(_folder.to_average() / RunFolder::step_name(evaluation.step));
      checkpoint.verify_all();
      sound.push_back(std::move(checkpoint));
    } catch (const InputError& damage) {
      warn(damage.what(), " It is left out of the average.");
    }
  }
  return sound;
}

void Checkpointer::save_average(const Evaluation& evaluation, const std::vector<std::string>& averaged) {
  save_model(_folder.average(), evaluation, averaged);
  offer_best(evaluation, averaged);
}

}  // namespace zoo
