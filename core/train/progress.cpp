#include "core/train/progress.h"

#include "core/base/json_fields.h"

namespace zoo {

// NOLINTBEGIN(misc-use-anonymous-namespace): they are found by argument-dependent lookup.
ZOO_JSON_FIELDS(Batching, size, by_cost)
ZOO_JSON_FIELDS(Cursor::Stretch, batching, batches)
ZOO_JSON_FIELDS(Cursor, epoch, stretches)
ZOO_JSON_FIELDS(Health, steps, discarded, rescaled, first_loss, has_moved, discard_level, divergence_level,
                idle_level, last_discard)
ZOO_JSON_FIELDS(Evaluation, step, scores)
ZOO_JSON_FIELDS(Progress, step, cursor, health, train_examples, valid_examples, data_checksums, holdout_rule,
                examples_seen, seconds, training_seconds, time_done, time_limit, is_validation_due, start,
                latest, best, validations_since_best, baseline, to_average, arithmetic, memory_flag,
                tensor_allowance, piece_limit)
// NOLINTEND(misc-use-anonymous-namespace)

std::string serialize(const Progress& progress) {
  return to_text(progress, 2);
}

Progress read_progress(const Checkpoint& checkpoint) {
  Json json = Json::parse(checkpoint.read(Checkpoint::progress_file));
  if (!json.contains("holdout_rule")) json["holdout_rule"] = HoldoutRule::Format1;
  return json;
}

}  // namespace zoo
