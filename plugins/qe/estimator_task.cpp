#include <ATen/ATen.h>

#include "plugins/qe/dataset.h"
#include "plugins/qe/predictor.h"
#include "plugins/qe/tasks.h"
#include "zoo/text.h"

namespace zoo::qe {
namespace {

/// Squared errors of HTER are far smaller than the tags' cross-entropy.
constexpr double hter_weight = 2;
constexpr double hter_weight_with_encoder = 4;
/// Those of scores are counted in standard deviations.
constexpr double score_weight = 0.5;
constexpr std::size_t viewed_lines = 8;

/// The sum over those with a label.
at::Tensor tag_loss(const at::Tensor& logits, const at::Tensor& labels) {
  return (at::binary_cross_entropy_with_logits(logits, labels.clamp_min(0), {}, {}, at::Reduction::None) *
          (labels >= 0))
      .sum();
}

at::Tensor squared_errors(const at::Tensor& estimates, const at::Tensor& labels) {
  return ((estimates - labels).square() * (labels >= 0)).sum();
}

class EstimatorTask : public Task {
 public:
  EstimatorTask(const ModelSettings& settings, const Context& context, const Assets& assets)
      : _lexicon(assets),
        _reader(segment_reader(context, _lexicon.form)),
        _prediction(read_settings<PredictionSettings>(context.settings)),
        _spoil(settings.spoilt_share),
        _is_frozen(settings.expert_use == ExpertUse::Frozen) {
    if (settings.expert_use != ExpertUse::None) _expert = add_expert(_root, settings.expert, _lexicon);
    for (const at::Tensor& weight : _root.parameters()) weight.set_requires_grad(!_is_frozen);
    if (settings.role == Role::Pretrained) _lexicon.encoder = add_encoder(_root, context, assets);
    const bool has_counts = _lexicon.counts.has_value();
    _estimator = _root.register_module(
        "estimator",
        std::make_shared<quality::Estimator>(quality::Estimator::Config{
            settings.width, settings.dropout, _lexicon.source.size(), _lexicon.target.size(),
            has_counts ? CountFeatures::per_source_word : 1, has_counts ? CountFeatures::per_target_word : 1,
            _expert ? settings.expert.layer.width : 0, backbone() ? backbone()->width() : 0,
            backbone() ? backbone()->depth() + 1 : 0}));
  }

  torch::nn::Module& network() override { return _root; }

  TaskTraits traits() const override {
    TaskTraits traits{.outputs = {"target", "prediction", "word_label", "word_probability", "word_tag",
                                  "gap_label", "gap_probability", "gap_tag"},
                      .baseline = "always answering the mean and OK",
                      .replaceable = {"estimator.", "comet."},
                      .calibration = {"word_threshold", "gap_threshold"}};
    if (backbone()) traits.replaceable.emplace_back("expert.");
    if (_lexicon.has_hter || _lexicon.has_scores) traits.metrics = {"pearson", "spearman", "mae", "rmse"};
    for (const auto& [kind, is_tagged] :
         {std::pair("word_", _lexicon.has_word_tags), std::pair("gap_", _lexicon.has_gap_tags)}) {
      for (const char* metric : {"f1_mult", "f1_bad", "f1_ok", "mcc"}) {
        if (is_tagged) traits.metrics.push_back(cat(kind, metric));
      }
    }
    return traits;
  }

  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) override {
    return load_for_estimator(inputs, _lexicon, purpose, _reader, _spoil);
  }

  Forward forward(const Batch& batch) override {
    const NamedTensors& given = batch.tensors;
    const auto [words, gaps, sentences, scores] = judge(batch);
    const at::Tensor hter = by_segment(batch, _root.is_training() ? sentences : sentences.clamp(0, 1));
    Forward result{.loss = {{.name = "hter",
                             .sum = squared_errors(hter, given.at("rough_hter")),
                             .weight = backbone() ? hter_weight_with_encoder : hter_weight},
                            {.name = "words", .sum = tag_loss(words, given.at("word_label")), .per = "words"},
                            {.name = "gaps", .sum = tag_loss(gaps, given.at("gap_label")), .per = "words"}}};
    at::Tensor score;
    if (_lexicon.has_scores) {
      score = by_segment(batch, on_users_scale(scores));
      const at::Tensor errors = (score - given.at("score").nan_to_num()) / _lexicon.score_deviation;
      result.loss.push_back({.name = "score",
                             .sum = (errors.square() * ~given.at("score").isnan()).sum(),
                             .weight = score_weight});
    }
    if (!_root.is_training()) {
      const auto unless_certain = [&](const char* name, const at::Tensor& estimate) {
        return at::where(given.at(name) >= 0, given.at(name), estimate);
      };
      result.outputs = outputs(batch, score.defined() ? score : unless_certain("certain_hter", hter),
                               words.sigmoid(), unless_certain("certain_gaps", gaps.sigmoid()));
    }
    return result;
  }

  NamedTensors baseline(const Batch& batch) const override {
    const at::Tensor fine = at::zeros_like(batch.tensors.at("word_label"));
    const double mean = _lexicon.has_scores ? _lexicon.mean_score : _lexicon.mean_hter;
    return outputs(batch, at::full_like(batch.tensors.at("hter"), mean), fine, fine);
  }

  void calibrate(const std::vector<double>& values) override {
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (std::isfinite(values[i])) _estimator->thresholds[i].fill_(values[i]);
    }
  }

  std::vector<View> views(const Batch& batch) override {
    const at::Tensor is_bad = (judge(batch).words.sigmoid() > _estimator->thresholds[0])
                                  .index_select(0, batch.tensors.at("words"))
                                  .cpu();
    View view{"Sources, and their translations with the words marked that the model calls bad"};
    const std::vector<std::string>& translations = batch.texts.at("translation");
    for (std::size_t line = 0, word = 0; line < std::min(translations.size(), viewed_lines); ++line) {
      view.rows.push_back({{batch.texts.at("source")[line]}});
      view.rows.emplace_back();
      for (const std::string& token : split_words(translations[line])) {
        view.rows.back().push_back({token, is_bad.const_data_ptr<bool>()[word++] ? 0.5 : 0});
      }
    }
    return {view};
  }

  void freeze() override {
    if (backbone()) backbone()->freeze();
  }

  std::unique_ptr<Predictor> predictor() override { return predictor_with(_prediction); }

  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override {
    if (call.extension == kept_pairs_ending) {
      throw InputError(cat("-o ", call.output_name, ": only qe.similarity and COMET's models filter pairs."));
    }
    return predictor_with(read_settings<PredictionSettings>(call.settings));
  }

 private:
  const std::shared_ptr<Backbone>& backbone() const { return _lexicon.encoder.backbone; }

  std::unique_ptr<Predictor> predictor_with(const PredictionSettings& settings) const {
    const auto probabilities = [this](const Batch& batch) {
      const auto [words, gaps, sentences, scores] = judge(batch);
      return quality::Estimator::Judgement{words.sigmoid(), gaps.sigmoid(), sentences.clamp(0, 1),
                                           _lexicon.has_scores ? on_users_scale(scores) : sentences};
    };
    return make_predictor(_lexicon, probabilities, _estimator->thresholds, settings);
  }

  quality::Estimator::Judgement judge(const Batch& batch) const {
    if (_is_frozen && _expert->is_training()) _expert->eval();
    quality::Estimator::Input input = input_of(batch);
    if (backbone()) {
      const at::Tensor states =
          _estimator->mix(encode_subwords(*backbone(), batch, /*wants_layers=*/true).layers);
      input.target_states = pool(states, batch, SubwordBatch::first_words);
      input.source_states = pool(states, batch, SubwordBatch::second_words);
    }
    return (*_estimator)(input, _expert.get());
  }

  at::Tensor on_users_scale(const at::Tensor& scores) const {
    return (scores * _lexicon.score_deviation) + _lexicon.mean_score;
  }

  static at::Tensor by_segment(const Batch& batch, const at::Tensor& by_window) {
    return at::zeros_like(batch.tensors.at("hter"))
        .index_add(0, batch.tensors.at("segment_of"), by_window * batch.tensors.at("shares"));
  }

  /// Only what has a label.
  NamedTensors outputs(const Batch& batch, const at::Tensor& sentences, const at::Tensor& words,
                       const at::Tensor& gaps) const {
    const at::Tensor truth = batch.tensors.at(_lexicon.has_scores ? "score" : "hter").cpu();
    const at::Tensor is_known = _lexicon.has_scores ? ~truth.isnan() : truth >= 0;
    NamedTensors named{{"target", truth.masked_select(is_known)},
                       {"prediction", sentences.cpu().masked_select(is_known)}};
    for (std::int64_t index = 0;
         const auto& [kind, probabilities] : {std::pair("word_", words), std::pair("gap_", gaps)}) {
      const at::Tensor labels = batch.tensors.at(cat(kind, "label")).cpu();
      const at::Tensor labelled = probabilities.cpu().masked_select(labels >= 0);
      named[cat(kind, "label")] = labels.masked_select(labels >= 0);
      named[cat(kind, "probability")] = labelled;
      named[cat(kind, "tag")] = labelled > _estimator->thresholds[index++].cpu();
    }
    return named;
  }

  Lexicon _lexicon;
  SegmentReader _reader;
  PredictionSettings _prediction;
  double _spoil;
  bool _is_frozen;
  torch::nn::Module _root;
  std::shared_ptr<quality::Expert> _expert;
  std::shared_ptr<quality::Estimator> _estimator;
};

}  // namespace

std::unique_ptr<Task> make_estimator_task(const Context& context, const Assets& assets) {
  return std::make_unique<EstimatorTask>(read_settings<ModelSettings>(context.settings), context, assets);
}

}  // namespace zoo::qe
