#include "plugins/variant/task.h"

#include "plugins/variant/example_cache.h"
#include "plugins/variant/predictor.h"
#include "plugins/variant/weights/shipped.h"
#include "zoo/cached_dataset.h"
#include "zoo/device.h"
#include "zoo/fine_tuning.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

class PileupDataset : public CachedDataset {
 public:
  /// If all examples lie in one stretch, `may_split` lets each site be a group.
  PileupDataset(std::vector<RecordCache> corpora, ImageFormat format, bool may_split)
      : CachedDataset(std::move(corpora)), _format(std::move(format)), _groups_by_site(may_split) {
    for (ExampleId example = 1; example < size() && _groups_by_site; ++example) {
      _groups_by_site = stretch_of(summary(example)) == stretch_of(summary(0));
    }
  }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& /*augmentation*/) const override {
    std::vector<std::string> records;
    std::vector<std::string_view> pileups;
    std::vector<std::int64_t> labels;
    records.reserve(examples.size());
    for (const ExampleId example : examples) {
      pileups.push_back(CachedExample::from_record(records.emplace_back(record(example))).pileup);
      labels.push_back(label_of(summary(example)));
    }
    Batch batch = pack_pileups(pileups, _format);
    batch.tensors["label"] = at::tensor(labels);
    return batch;
  }

  std::uint64_t group(ExampleId example) const override {
    if (!_groups_by_site) return stretch_of(summary(example));
    const std::string place = locate(example);
    return std::stoull(place.substr(place.rfind(':') + 1));
  }
  std::string locate(ExampleId example) const override {
    return std::string(CachedExample::from_record(record(example)).place);
  }

 private:
  ImageFormat _format;
  bool _groups_by_site;
};

ImageFormat stored_format(const Assets& assets) {
  return ImageFormat::from_json(assets.contains(format_asset) ? assets.at(format_asset) : "",
                                cat("the model's ", format_asset));
}

// NOLINTNEXTLINE(misc-multiple-inheritance): the second base is an optional ability.
class VariantTask : public Task, public FineTuneGuard {
 public:
  VariantTask(const Context& context, const Assets& assets)
      : _settings(context.settings),
        _model(read_settings<ModelSettings>(_settings)),
        _cache_dir(context.cache_dir),
        _classifier(_model, stored_format(assets)),
        _kinds(assets),
        _class_weights(to_device(at::tensor(_model.class_weights).to(at::kFloat))) {}

  torch::nn::Module& network() override { return _classifier.network(); }

  TaskTraits traits() const override {
    return {.outputs = {"label", "probabilities", "copies"},
            .metrics = {"f1_weighted", "f1_homref", "f1_het", "f1_homalt"},
            .baseline = "calling every candidate heterozygous",
            .smallest_piece = _model.is_inception ? 2U : 1U,
            .classes = {"0/0", "0/1", "1/1"},
            .monitor = "loss"};
  }

  /// The starting model must not come to stand for reads that it never saw.
  std::size_t least_valid_examples() const override {
    return _kinds.has_new_kind() ? 0 : _model.least_valid_examples;
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    const bool is_recent = _kinds.are_stored();  // An older run resumes with the holdout that it began with.
    std::vector<RecordCache> corpora;
    for (const Corpus& corpus : inputs.empty() ? Inputs(1) : inputs) {
      corpora.push_back(cache_examples(corpus, _settings, _classifier.format(),
                                       {purpose == Purpose::Training, is_recent}, _cache_dir));
    }
    return std::make_unique<PileupDataset>(std::move(corpora), _classifier.format(), is_recent);
  }

  Forward forward(const Batch& batch) override {
    const at::Tensor& labels = batch.tensors.at("label");
    const at::Tensor logits = _classifier.logits(batch);
    const at::Tensor losses =
        at::cross_entropy_loss(logits, labels, {}, at::Reduction::None, -100, _model.label_smoothing);
    return {.loss = {{.name = "genotype", .sum = losses.dot(_class_weights.index_select(0, labels))}},
            .outputs = outputs(labels, logits.detach().softmax(1))};
  }

  NamedTensors baseline(const Batch& batch) const override {
    const at::Tensor& labels = batch.tensors.at("label");
    return outputs(labels, at::tensor({0.25, 0.5, 0.25}).expand({labels.size(0), 3}));
  }

  std::unique_ptr<Predictor> predictor() override { return make_predictor(_classifier, _kinds, _settings); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    return make_predictor(_classifier, _kinds, call.settings, &call.output_name);
  }

 private:
  /// "label" suits the host's metrics, and "copies" keeps this family's from being offered to others.
  static NamedTensors outputs(const at::Tensor& labels, const at::Tensor& probabilities) {
    return {{"label", labels}, {"copies", labels}, {"probabilities", probabilities}};
  }

  Settings _settings;
  ModelSettings _model;
  std::filesystem::path _cache_dir;
  Classifier _classifier;
  ReadKinds _kinds;
  at::Tensor _class_weights;
};

}  // namespace

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets) {
  return std::make_unique<VariantTask>(context, assets);
}

}  // namespace zoo::variant
