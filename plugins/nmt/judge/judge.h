#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "plugins/nmt/judge/settings.h"
#include "plugins/nmt/segments.h"
#include "plugins/nmt/translation.h"

namespace zoo::nmt {

class Estimator;

/// Chooses among the candidates of a search, and marks a poor choice for review. Copies are cheap.
class Judge {
 public:
  /// `estimator` is null without `decode.qe`.
  Judge(const Settings& settings, std::shared_ptr<const Estimator> estimator);

  /// How many hypotheses it wants of each search: 1 unless it reranks.
  std::int64_t candidates() const { return _candidates; }
  /// Whether it fills in Translation::quality.
  bool estimates() const { return _estimator != nullptr; }

  /// Puts the best of each translation's candidates first, and keeps `decode.n_best`. It comes before the
  /// checks of that first one, such as for lost figures.
  void review(std::span<const Segment* const> segments, std::span<std::optional<Translation>> found) const;

 private:
  JudgeSettings _settings;
  std::int64_t _candidates = 1;
  std::size_t _kept;
  std::shared_ptr<const Estimator> _estimator;
};

}  // namespace zoo::nmt
