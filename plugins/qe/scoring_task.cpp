#include "plugins/qe/scoring_task.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <functional>

#include "plugins/qe/dataset.h"
#include "plugins/qe/scoring_predictor.h"

namespace zoo::qe {

ScoringTask::ScoringTask(const Context& context, const Assets& assets)
    : encoder(add_encoder(root, context, assets)),
      _settings(context.settings),
      _reader(segment_reader(context, TextForm::Raw)) {}

TaskTraits ScoringTask::traits() const {
  return {.outputs = {"target", "prediction"}, .metrics = {"pearson", "spearman"}};
}

std::unique_ptr<Dataset> ScoringTask::load(const Inputs& inputs, Purpose purpose) {
  SegmentReader reader = _reader;
  reader.usual_form = guess_form(inputs);
  const auto model = read_settings<ModelSettings>(_settings);
  const bool fits_cosines = model.role == Role::Similarity && purpose == Purpose::Training;
  return load_for_scoring(inputs, reader,
                          {.pack = std::bind_front(&ScoringTask::pack_labelled, this),
                           .spoil = fits_cosines ? model.spoilt_share : 0,
                           .needs_cosines = fits_cosines});
}

SubwordPair ScoringTask::cut(const WrittenWords& source, const WrittenWords& translation) const {
  return {{*encoder.tokenizer, source}, {*encoder.tokenizer, translation}};
}

Batch ScoringTask::pack(std::span<const SubwordPair> pairs) const {
  const Layout own = layout();
  SubwordBatch texts(*encoder.tokenizer, std::min(own.max_length, encoder.backbone->max_length()));
  std::vector<std::int64_t> parts;
  std::vector<float> has_texts;
  for (const auto& [source, translation] : pairs) {
    const std::size_t count = texts.add(translation, own.is_joint ? &source : nullptr);
    parts.push_back(static_cast<std::int64_t>(own.is_joint ? count : std::max(count, texts.add(source))));
    has_texts.push_back(source.size() > 0 && translation.size() > 0 ? 1 : 0);
  }
  Batch batch{.tensors = {{"has_texts", at::tensor(has_texts)}}, .on_cpu = {{"parts", at::tensor(parts)}}};
  texts.store(batch);
  return batch;
}

Batch ScoringTask::pack_labelled(const std::vector<Segment>& segments) const {
  std::vector<SubwordPair> pairs;
  std::vector<float> labels;
  std::vector<float> is_hter;
  for (const Segment& segment : segments) {
    pairs.push_back(cut(segment.source_line.words(), segment.translation_line.words()));
    const bool has_hter = segment.hter != Segment::unknown;
    labels.push_back(segment.has_score() || !has_hter ? segment.score : segment.hter);
    is_hter.push_back(segment.has_score() ? 0 : 1);
  }
  Batch batch = pack(pairs);
  batch.tensors["label"] = at::tensor(labels);
  batch.tensors["is_hter"] = at::tensor(is_hter) > 0;
  return batch;
}

Forward ScoringTask::forward(const Batch& batch) {
  const at::Tensor scores = score(batch).pairs;
  const at::Tensor& labels = batch.tensors.at("label");
  const at::Tensor estimates = at::where(batch.tensors.at("is_hter"), 1 - scores, scores);
  const at::Tensor is_known = ~labels.isnan();
  Forward result{
      .loss = {{.name = "score", .sum = ((estimates - labels.nan_to_num()).square() * is_known).sum()}}};
  if (!root.is_training()) {
    result.outputs = {{"target", labels.cpu().masked_select(is_known.cpu())},
                      {"prediction", estimates.cpu().masked_select(is_known.cpu())}};
  }
  return result;
}

std::unique_ptr<Predictor> ScoringTask::predictor_for(const CallOptions& call) {
  return make_scoring_predictor(*this, read_settings<PredictionSettings>(call.settings));
}

}  // namespace zoo::qe
