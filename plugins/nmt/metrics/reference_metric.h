#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "zoo/metric.h"

namespace zoo::nmt {

/// The name of a text that a batch may have: each example's references beyond the first, a line for each.
inline constexpr const char* further_references = "further_references";

/// Counts over the text "hypothesis" and each example's references.
class ReferenceMetric : public CountingMetric {
 public:
  void update(const Observations& batch) final;

 protected:
  /// `size` counts are the metric's own.
  explicit ReferenceMetric(std::size_t size) : CountingMetric(size + 2) {}

  /// sacreBLEU's, around the metric's own `options`.
  std::string signature_with(std::string_view options) const;

 private:
  virtual void add(std::string_view hypothesis, std::span<const std::string> references) = 0;
};

}  // namespace zoo::nmt
