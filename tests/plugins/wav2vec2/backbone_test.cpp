#include "plugins/asr/wav2vec2/backbone.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/checkpoint/safetensors.h"
#include "core/io/files.h"
#include "zoo/backbone.h"
#include "zoo/importer.h"

namespace zoo::asr {
namespace {

/// Imports a folder straight into a backbone.
class LoadedFolder : public ForeignModel {
 public:
  explicit LoadedFolder(const std::string& name)
      : _folder(std::filesystem::path("wav2vec2") / name), _weights(_folder / "model.safetensors") {}

  std::optional<std::string> find_file(const std::string& name) override {
    return std::filesystem::exists(_folder / name) ? std::optional(read_file(_folder / name)) : std::nullopt;
  }
  bool has_tensor(const std::string& name) override { return _weights.entries().contains(name); }
  at::Tensor tensor(const std::string& name) override { return _weights.read(name); }
  void keep(const std::string& name, const at::Tensor& value) override { _kept[name] = value; }
  const Components& components() const override { return _components; }

  std::shared_ptr<Backbone> backbone() {
    const BackboneKind& kind = _components.backbone("wav2vec2");
    std::shared_ptr<Backbone> made = kind.create(file("config.json"));
    kind.import_weights(*this, "ours.");
    for (const auto& named : {made->named_parameters(), made->named_buffers()}) {
      for (const auto& item : named) item.value().detach().copy_(_kept.at("ours." + item.key()));
    }
    made->eval();
    return made;
  }

 private:
  std::filesystem::path _folder;
  SafetensorsFile _weights;
  Components _components{.backbones = {wav2vec2_backbone()}};
  NamedTensors _kept;
};

class Wav2Vec2Kind : public testing::TestWithParam<std::string> {
 protected:
  PackedSequences sounds() const {
    const at::Tensor lengths = golden.read("lengths");
    const std::int64_t* first = lengths.const_data_ptr<std::int64_t>();
    return {golden.read("samples").to(at::kFloat) / 32768, {first, first + lengths.numel()}};
  }

  double error_of(const at::Tensor& found, const std::string& name) const {
    const auto error = (found - golden.read(name)).abs().max().item<double>();
    RecordProperty(name, testing::PrintToString(error));
    return error;
  }

  LoadedFolder folder{GetParam()};
  std::shared_ptr<Backbone> backbone = folder.backbone();
  SafetensorsFile golden{std::filesystem::path("wav2vec2") / (GetParam() + ".safetensors")};
};

TEST_P(Wav2Vec2Kind, GivesTheLogitsOfTransformers) {
  const at::NoGradGuard no_gradients;
  backbone->freeze();
  const Backbone::Output output = backbone->encode({.sequences = sounds(), .wants_layers = true});
  const at::Tensor logits =
      at::linear(output.states.values, folder.tensor("lm_head.weight"), folder.tensor("lm_head.bias"));
  EXPECT_LT(error_of(logits, "logits"), 1e-3);
  ASSERT_EQ(output.layers.size(), backbone->depth() + 1);
  EXPECT_LT(error_of(output.layers[1], "first_output"), 1e-3);
}

TEST_P(Wav2Vec2Kind, GivesItsGradientsAndNoneToTheConvolutions) {
  backbone->encode({sounds()}).states.values.sin().sum().backward();
  const auto weights = backbone->named_parameters();
  EXPECT_LT(error_of(weights["wav2vec2.position_weight"].grad().mT(), "position_gradient"), 1e-3);
  EXPECT_LT(error_of(weights["wav2vec2.feature_projection.weight"].grad(), "projection_gradient"), 1e-3);
  for (const auto& weight : weights) {
    EXPECT_NE(weight.value().requires_grad(), weight.key().starts_with("wav2vec2.features.")) << weight.key();
  }
}

TEST_P(Wav2Vec2Kind, GivesASoundTheSameBitsInAnyBatch) {
  const at::NoGradGuard no_gradients;
  PackedSequences all = sounds();
  // Less than one window, cut off the first.
  all.lengths[0] -= 100;
  all.lengths.insert(all.lengths.begin(), 100);
  const PackedSequences together = backbone->encode({all}).states;
  const std::vector<at::Tensor> parts = all.values.split_with_sizes(all.lengths);
  const std::vector<at::Tensor> states = together.values.split_with_sizes(together.lengths);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    EXPECT_TRUE(backbone->encode({{parts[i].clone(), {all.lengths[i]}}}).states.values.equal(states[i])) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Both, Wav2Vec2Kind, testing::Values("base", "large"));

}  // namespace
}  // namespace zoo::asr
