#include <ATen/ATen.h>

#include <nlohmann/json.hpp>

#include "models/quality/comet.h"
#include "plugins/qe/comet.h"
#include "plugins/qe/scoring_task.h"

namespace zoo::qe {
namespace {

class CometTask : public ScoringTask {
 public:
  CometTask(const Context& context, const Assets& assets) : ScoringTask(context, assets) {
    const auto facts = nlohmann::json::parse(assets.at(comet_file));
    _is_joint = facts.at("is_joint");
    _pooling = facts.at("pool") == "cls" ? SubwordBatch::starts : SubwordBatch::means;
    _head = root.register_module(
        "comet", std::make_shared<quality::CometHead>(quality::CometHead::Config{
                     .mixed_layers = encoder.backbone->depth() + 1,
                     .normalises = facts.at("normalises"),
                     .inputs = (_is_joint ? 1 : 4) * encoder.backbone->width(),
                     .sizes = facts.at("sizes").get<std::vector<std::int64_t>>(),
                     .activations = facts.at("activations").get<std::vector<std::string>>()}));
  }

  Layout layout() const override {
    return {.max_length = encoder.backbone->max_length(), .is_joint = _is_joint};
  }

  Scores score(const Batch& batch) const override {
    const Backbone::Output output = encode_subwords(*encoder.backbone, batch, /*wants_layers=*/true);
    const at::Tensor sentences =
        pool(_head->mix(output.layers, ops::Ragged(output.states.lengths)), batch, _pooling);
    if (_is_joint) return {(*_head)(sentences)};
    const std::vector<at::Tensor> sides = sentences.unflatten(0, {-1, 2}).unbind(1);
    return {(*_head)(at::cat({sides[0], sides[1], sides[0] * sides[1], (sides[0] - sides[1]).abs()}, 1))};
  }

 private:
  bool _is_joint = false;
  std::string _pooling;
  std::shared_ptr<quality::CometHead> _head;
};

}  // namespace

Assets prepare_comet(const Assets* inherited) {
  if (inherited == nullptr || !inherited->contains(comet_file)) {
    throw InputError("model.role comet needs one of COMET's models as trainer.init_from.");
  }
  return *inherited;
}

std::unique_ptr<Task> make_comet_task(const Context& context, const Assets& assets) {
  return std::make_unique<CometTask>(context, assets);
}

}  // namespace zoo::qe
