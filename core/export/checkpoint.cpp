#include <utility>
#include <vector>

#include "core/export/export.h"
#include "core/export/new_folder.h"
#include "core/model/model.h"
#include "core/model/upgrade.h"

namespace zoo {

void export_checkpoint(const SavedModel& saved, const fs::path& folder) {
  const NewFolder output(folder);
  const Model model(saved.recipe, finished_assets(*saved.recipe.family, saved.checkpoint));
  model.load_weights(saved.checkpoint);

  CheckpointWriter writer(output.draft());
  Manifest manifest = model.save(writer);
  const Manifest& source = saved.checkpoint.manifest();
  manifest.parents = source.differs_from ? std::vector{source.differs_from->name} : source.parents;
  manifest.step = source.step;
  manifest.scores = source.scores;
  manifest.inputs = source.inputs;
  manifest.data = source.data;
  writer.publish(std::move(manifest));
  output.publish();
}

}  // namespace zoo
