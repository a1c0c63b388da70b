#include "core/train/resume.h"

#include "core/settings/declarations.h"
#include "zoo/log.h"

namespace zoo {
namespace {

/// The readers of format 1 left out or misread some examples, so the same files may give others now.
void migrate_examples(Progress& progress, const Progress& fresh, const TrainingData& data) {
  const auto counts = [](const Progress& one) {
    return cat(with_commas(static_cast<std::int64_t>(one.train_examples)), " training and ",
               count_of(static_cast<std::int64_t>(one.valid_examples), "validation example"));
  };
  const std::string found =
      cat("the run began with ", counts(progress), ", and this zoo reads its data as ", counts(fresh));
  // Groups are held out in an order that no count changes.
  const bool is_held_out = data.valid.dataset == data.train.dataset;
  if (is_held_out && !has_groups(*data.valid.dataset, data.valid.examples)) {
    throw InputError(cat("--resume: ", found,
                         ", so it would be validated on examples that it was trained on. ",
                         "Start a new run with --trainer.init_from and --data.valid."));
  }
  const bool restarts = progress.train_examples != fresh.train_examples;
  inform("Migrating: ", found, restarts ? ". The epoch starts again." : ".");
  if (restarts) progress.cursor.stretches.clear();
  progress.train_examples = fresh.train_examples;
  progress.valid_examples = fresh.valid_examples;
}

}  // namespace

bool is_of_format_1(const Checkpoint& checkpoint) {
  return checkpoint.manifest().inputs.empty();
}

Progress starting_progress(const TrainingJob& job, const TrainingData& data) {
  Progress fresh{.train_examples = data.train.examples.size(),
                 .valid_examples = data.valid.examples.size(),
                 .data_checksums = data.checksums};
  if (job.resumed == nullptr) return fresh;

  Progress progress = read_progress(*job.resumed);
  const bool has_other_examples =
      progress.train_examples != fresh.train_examples || progress.valid_examples != fresh.valid_examples;
  if (progress.data_checksums != fresh.data_checksums ||
      (has_other_examples && !is_of_format_1(*job.resumed))) {
    throw InputError(
        "--resume: the data has changed since the run began, so its position and its scores no longer "
        "hold. To go on with other data, start a new run with --trainer.init_from.");
  }
  if (has_other_examples) migrate_examples(progress, fresh, data);
  if (job.changes.empty()) return progress;
  progress.health.give_fresh_start();
  const auto patience = read_settings<TrainerSettings>(job.recipe.settings).patience;
  if (patience && progress.validations_since_best >= *patience) progress.validations_since_best = 0;
  return progress;
}

}  // namespace zoo
