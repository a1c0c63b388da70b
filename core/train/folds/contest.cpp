#include "core/train/folds/contest.h"

#include <algorithm>

#include "core/base/json_fields.h"
#include "core/checkpoint/safetensors.h"
#include "zoo/text.h"

namespace zoo {
namespace {

std::string fit_prefix(std::size_t entrant, std::size_t fold, const char* kind) {
  return cat(entrant, '/', fold, '/', kind, '/');
}

NamedTensors read_tensors(const SafetensorsFile& file, const std::string& prefix) {
  NamedTensors tensors;
  for (auto entry = file.entries().lower_bound(prefix);
       entry != file.entries().end() && entry->first.starts_with(prefix); ++entry) {
    tensors[entry->first.substr(prefix.size())] = file.read(entry->first);
  }
  return tensors;
}

}  // namespace

// NOLINTBEGIN(misc-use-anonymous-namespace): they are found by argument-dependent lookup.
ZOO_JSON_FIELDS(Candidate, name, values, seconds, passes, bytes_per_example)
ZOO_JSON_FIELDS(Fit, texts, start, best, best_epochs, steps, examples_seen, seconds, predicting_seconds,
                ran_out_of_time)
ZOO_JSON_FIELDS(Entrant, candidate, fits, share, note)
ZOO_JSON_FIELDS(Contest, entrants, folds, most_held_out)
// NOLINTEND(misc-use-anonymous-namespace)

bool Contest::is_complete(const Entrant& entrant) const {
  return std::ranges::all_of(folds, [&](std::size_t fold) { return entrant.fits.contains(fold); });
}

void Contest::save(CheckpointWriter& writer) const {
  NamedTensors tensors;
  for (std::size_t entrant = 0; entrant < entrants.size(); ++entrant) {
    for (const auto& [fold, own] : entrants[entrant].fits) {
      for (const auto& [name, tensor] : own.weights) {
        tensors[fit_prefix(entrant, fold, "weights") + name] = tensor;
      }
      for (const auto& [name, tensor] : own.outputs) {
        tensors[fit_prefix(entrant, fold, "outputs") + name] = tensor;
      }
    }
  }
  writer.add_streamed(Checkpoint::trainer_state_file,
                      [&](const ByteSink& sink) { write_safetensors(tensors, sink); });
  writer.add(Checkpoint::folds_file, to_text(*this));
}

Contest Contest::load(const Checkpoint& checkpoint) {
  Contest contest = Json::parse(checkpoint.read(Checkpoint::folds_file));
  const SafetensorsFile file(checkpoint.verified(Checkpoint::trainer_state_file));
  for (std::size_t entrant = 0; entrant < contest.entrants.size(); ++entrant) {
    for (auto& [fold, own] : contest.entrants[entrant].fits) {
      own.weights = read_tensors(file, fit_prefix(entrant, fold, "weights"));
      own.outputs = read_tensors(file, fit_prefix(entrant, fold, "outputs"));
    }
  }
  return contest;
}

}  // namespace zoo
