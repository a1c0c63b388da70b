#pragma once

#include <span>

#include "plugins/qe/segment.h"
#include "plugins/qe/settings.h"
#include "plugins/qe/subwords.h"
#include "zoo/task.h"
#include "zoo/text_encoder.h"

namespace zoo::qe {

struct SubwordPair {
  Subwords source;
  Subwords translation;
};

/// Scores pairs from an encoder's states alone, the better the higher.
class ScoringTask : public Task {
 public:
  struct Scores {
    at::Tensor pairs;
    at::Tensor
        words;  ///< If `matches_words`: as SubwordBatch::first_words, of each translation and its source.
  };

  /// How the network wants its texts.
  struct Layout {
    std::int64_t max_length = 0;
    bool is_joint =
        false;  ///< A translation and its source are one sequence. Otherwise they follow each other.
    bool matches_words = false;
  };

  ScoringTask(const Context& context, const Assets& assets);

  torch::nn::Module& network() final { return root; }
  TaskTraits traits() const final;
  std::unique_ptr<Dataset> load(const Inputs& inputs, Purpose purpose) final;
  Forward forward(const Batch& batch) final;
  void freeze() final { encoder.backbone->freeze(); }
  std::unique_ptr<Predictor> predictor() final { return predictor_for({_settings}); }
  std::unique_ptr<Predictor> predictor_for(const CallOptions& call) override;

  SubwordPair cut(const WrittenWords& source, const WrittenWords& translation) const;
  /// With the number of each pair's parts, as "parts" on the CPU.
  Batch pack(std::span<const SubwordPair> pairs) const;

  virtual Layout layout() const = 0;
  virtual Scores score(const Batch& batch) const = 0;

 protected:
  torch::nn::Module root;
  TextEncoder encoder;

 private:
  Batch pack_labelled(const std::vector<Segment>& segments) const;

  Settings _settings;
  SegmentReader _reader;
};

}  // namespace zoo::qe
