#include "plugins/qe/batcher.h"
#include "plugins/qe/dataset.h"
#include "plugins/qe/tasks.h"

namespace zoo::qe {
namespace {

constexpr double label_smoothing = 0.1;

class ExpertTask : public Task {
 public:
  ExpertTask(const Context& context, const Assets& assets)
      : _lexicon(assets),
        _reader(segment_reader(context, _lexicon.form)),
        _expert(add_expert(_root, read_settings<ModelSettings>(context.settings).expert, _lexicon)) {}

  torch::nn::Module& network() override { return _root; }

  TaskTraits traits() const override {
    return {.outputs = {"token_loss", "token_correct"},
            .metrics = {"perplexity", "token_accuracy"},
            .replaceable = {"estimator."},
            .predicts = false};
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    return load_for_expert(inputs, _lexicon, purpose, _reader);
  }

  Forward forward(const Batch& batch) override {
    const quality::Estimator::Input input = input_of(batch);
    const ops::SequenceLoss loss = _expert->loss(_expert->read(input.source, input.target), input.target.rows,
                                                 batch.tensors.at("words"), label_smoothing);
    return {.loss = {{.name = "words", .sum = loss.sum, .per = "words"}},
            .outputs = {{"token_loss", loss.token_loss}, {"token_correct", loss.token_correct}}};
  }

  std::unique_ptr<Predictor> predictor() override {
    throw InputError(
        "this is an expert without an estimator: it knows the languages, but has not learnt to judge. Train "
        "one on labelled translations with 'zoo train qe.estimator --trainer.init_from THIS_MODEL ...'.");
  }

 private:
  Lexicon _lexicon;
  SegmentReader _reader;
  torch::nn::Module _root;
  std::shared_ptr<quality::Expert> _expert;
};

}  // namespace

std::shared_ptr<quality::Expert> add_expert(torch::nn::Module& root, const ExpertSettings& settings,
                                            const Lexicon& lexicon) {
  return root.register_module(
      "expert", std::make_shared<quality::Expert>(quality::Expert::Config{
                    settings.layer, settings.layers, lexicon.source.size(), lexicon.target.size()}));
}

std::unique_ptr<Task> make_expert_task(const Context& context, const Assets& assets) {
  return std::make_unique<ExpertTask>(context, assets);
}

}  // namespace zoo::qe
