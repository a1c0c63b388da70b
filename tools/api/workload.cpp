#include "tools/api/workload.h"

#include <algorithm>

#include "core/recipe/inputs.h"
#include "zoo/half_precision.h"

namespace zoo::api {
namespace {

/// Nothing unless they are plain files of text or tables. A list of recordings may be short, and stand for
/// hours.
std::optional<double> bytes_to_read(const Recipe& recipe) {
  const FamilySpec& family = recipe.family->spec;
  if (family.cost_unit != CostUnit::Tokens && !uploads_table(family)) return std::nullopt;
  std::optional<double> total;
  for (const Corpus& corpus : gather_inputs(family, recipe.settings, "input")) {
    if (!corpus.contains(family.inputs[0].name)) return std::nullopt;
    for (const auto& [name, file] : corpus) {
      std::error_code error;
      const std::uintmax_t bytes = fs::file_size(file.path, error);
      if (error || file.path.extension() == ".gz") return std::nullopt;
      total = total.value_or(0) + static_cast<double>(bytes);
    }
  }
  return total;
}

/// Another search may cost any multiple of the usual one.
bool changes_search(const Settings& settings) {
  return std::ranges::any_of(settings.entries(), [](const auto& entry) {
    return entry.setting.key.starts_with("decode.") && entry.origin.is_users();
  });
}

double weight_count(const SavedModel& saved) {
  const Manifest& manifest = saved.checkpoint.manifest();
  const auto own = manifest.files.find(Checkpoint::weights_file);
  const std::uint64_t bytes = (own == manifest.files.end() ? 0 : own->second.bytes) +
                              (manifest.differs_from ? manifest.differs_from->weights.bytes : 0);
  double count = static_cast<double>(bytes) / sizeof(float);
  for (const SavedModel& other : saved.ensemble) count += weight_count(other);
  return count;
}

}  // namespace

Workload workload_of(const Recipe& recipe) {
  const auto* half = dynamic_cast<const HalfPrecision*>(recipe.family->family.get());
  return {.takes_bf16 = half != nullptr, .takes_fp16 = half != nullptr && half->fits_fp16(recipe.settings)};
}

Workload workload_of(const SavedModel& saved) {
  Workload workload = workload_of(saved.recipe);
  for (const SavedModel& other : saved.ensemble) workload.takes_fp16 &= workload_of(other.recipe).takes_fp16;
  if (changes_search(saved.recipe.settings)) return workload;
  // A pass through the weights for each byte is about what a beam search makes, and far more than a table
  // takes.
  if (const std::optional<double> bytes = bytes_to_read(saved.recipe)) {
    workload.most_operations = 2 * weight_count(saved) * *bytes;
  }
  return workload;
}

}  // namespace zoo::api
