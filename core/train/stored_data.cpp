#include "core/train/stored_data.h"

#include "core/recipe/inputs.h"
#include "core/settings/declarations.h"
#include "zoo/random.h"

namespace zoo {
namespace {

struct StoredInputs {
  Inputs train;
  Inputs valid;
};

void require_same(bool is_same) {
  if (!is_same) throw InputError("its data has changed or moved since it was trained.");
}

StoredInputs stored_inputs(const Model& model, const Progress* progress) {
  const auto inputs_of = [&](const char* prefix) {
    Inputs inputs = gather_inputs(model.recipe().family->spec, model.settings(), prefix);
    if (first_pipe(inputs)) throw InputError("its data came from a pipe.");
    return inputs;
  };
  StoredInputs stored{inputs_of("data.train"), inputs_of("data.valid")};
  if (stored.train.empty()) throw InputError("it names no data that it was trained on.");
  if (progress != nullptr) require_same(checksums_of(stored.train, stored.valid) == progress->data_checksums);
  return stored;
}

}  // namespace

Subset stored_training_data(const Model& model, const Progress& progress) {
  Subset data = Subset::whole(model.task().load(stored_inputs(model, &progress).train, Purpose::Training),
                              "The training data");
  Random({0}).shuffle(std::span(data.examples));
  return data;
}

Subset stored_validation_data(const Model& model, const Progress* progress) {
  const auto [train, valid] = stored_inputs(model, progress);
  const auto holdout = read_settings<DataSettings>(model.settings(), model.recipe().family->spec).holdout;
  const auto valid_examples = read_settings<TrainerSettings>(model.settings()).valid_examples;
  Subset data;
  if (valid.empty()) {
    data = divide_data(model.task().load(train, Purpose::Training), nullptr, holdout, valid_examples,
                       progress != nullptr ? progress->holdout_rule : HoldoutRule::Format2)
               .valid;
  } else {
    data = Subset::whole(model.task().load(valid, Purpose::Evaluation), "The validation data");
  }
  // A folder has no checksum.
  if (progress != nullptr && !valid_examples) require_same(data.examples.size() == progress->valid_examples);
  Random({0}).shuffle(std::span(data.examples));
  return data;
}

}  // namespace zoo
