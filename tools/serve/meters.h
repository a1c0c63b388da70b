#pragma once

#include <array>
#include <map>
#include <string>

#include "tools/serve/served_model.h"

namespace zoo::serve {

/// What GET /metrics tells Prometheus.
class Meters {
 public:
  /// `path` must be one of few.
  void note_answer(const std::string& path, unsigned status, double seconds);

  std::string text(const ServedModels& models) const;

 private:
  static constexpr std::array bounds{0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0};

  struct Durations {
    std::array<std::int64_t, bounds.size()> within{};
    std::int64_t count = 0;
    double sum = 0;
  };

  std::map<std::pair<std::string, unsigned>, std::int64_t> _answers;
  std::map<std::string, Durations> _durations;
};

}  // namespace zoo::serve
