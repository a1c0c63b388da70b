#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "models/search/beam_search.h"

namespace zoo::search {

/// An ensemble: each token gets the mean of the probabilities that models of one vocabulary give it.
class Mixture : public StepModel {
 public:
  explicit Mixture(std::vector<std::unique_ptr<StepModel>> members) : _members(std::move(members)) {}

  Step step(std::span<const Row> rows, bool with_attention) override {
    const auto add = [share = 1.0 / static_cast<double>(_members.size())](at::Tensor& mean,
                                                                          const at::Tensor& own) {
      mean = mean.defined() ? mean.add_(own, share) : own.mul(share);
    };
    Step mixed{.is_final = true};
    for (const auto& member : _members) {
      const Step own = member->step(rows, with_attention);
      add(mixed.scores, own.is_final ? own.scores.exp() : own.scores.softmax(1, at::kFloat));
      if (with_attention) add(mixed.attention, own.attention);
    }
    mixed.scores.log_();
    return mixed;
  }

  void admit(std::int64_t first, std::int64_t end) override {
    for (const auto& member : _members) member->admit(first, end);
  }

 private:
  std::vector<std::unique_ptr<StepModel>> _members;
};

}  // namespace zoo::search
