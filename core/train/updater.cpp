#include "core/train/updater.h"

#include <cmath>

#include "core/train/learner.h"
#include "zoo/random.h"

namespace zoo {
namespace {

class Growth : public Updater {
 public:
  Growth(const Model& model, const Subset& data)
      : _grower(model.task().grower(*data.dataset, data.examples)), _seed(model.settings().integer("seed")) {}

  PendingResult start(const Update& update) override {
    const std::uint64_t seed = Random({_seed, static_cast<std::uint64_t>(update.step)}).next();
    const double loss = _grower->grow(seed, update.learning_rate);
    StepResult result{.gradient_norm = NAN};
    if (!std::isfinite(loss)) result.outcome = StepResult::Outcome::LossNotFinite;
    result.loss.add("loss", loss);
    return [result] { return result; };
  }

  std::string describe() const override { return "which grows with each step"; }

 private:
  std::unique_ptr<Grower> _grower;
  std::uint64_t _seed;
};

}  // namespace

std::unique_ptr<Updater> make_updater(const Model& model, const Subset& data) {
  if (!model.task().traits().grows) return std::make_unique<Learner>(model, *data.dataset);
  for (const char* key : {"trainer.freeze", "trainer.always_frozen", "optimizer.lr_groups"}) {
    if (!model.settings().has(key)) continue;
    throw InputError(model.settings().locate(key) + ": has no effect on a model without gradients.");
  }
  if (!ranks().is_alone()) {
    throw InputError(model.recipe().name + " trains on one rank. Run it without mpirun.");
  }
  return std::make_unique<Growth>(model, data);
}

}  // namespace zoo
