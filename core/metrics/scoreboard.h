#pragma once

#include <memory>
#include <vector>

#include "core/device/ranks.h"
#include "core/metrics/scores.h"
#include "zoo/task.h"

namespace zoo {

/// Whether a task with these outputs gives all that the metric needs.
bool suits(const MetricSpec& metric, const std::vector<std::string>& outputs);

/// As metrics ask for them, so without the part.
std::vector<std::string> names_given(const NamedTensors& outputs, const NamedTexts& texts);

/// The metrics of one evaluation, each for every part of the task (see TaskTraits::parts).
class Scoreboard {
 public:
  Scoreboard(const std::vector<const MetricSpec*>& metrics, std::vector<std::string> parts);

  /// With `may_lack_some`, a metric whose outputs are not there is passed over.
  void update(const NamedTensors& outputs, const NamedTexts& texts, bool may_lack_some = false);
  /// For a board without parts.
  void update(const Observations& observations);
  /// Takes in what the other ranks have seen.
  void merge(const Collective& job);

  /// The means first, then each part's as "METRIC/PART".
  Scores scores();
  std::map<std::string, std::string> signatures() const;

 private:
  struct Entry {
    const MetricSpec* spec;
    std::string part;
    std::unique_ptr<Metric> metric;
  };

  std::vector<std::string> _parts;  // One without a name, if the task has none.
  std::vector<Entry> _entries;
};

}  // namespace zoo
