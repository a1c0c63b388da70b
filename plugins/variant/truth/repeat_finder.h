#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "plugins/variant/genome/regions.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {

/// Joining VCF files that overlap repeats records, and each copy would count as a missed or a false variant.
class RepeatFinder {
 public:
  void add(const std::string& contig, Position position, const std::vector<std::string>& alleles,
           const std::vector<int>& genotype) {
    if (_records.size() == _records.capacity()) require_memory(2 * _records.size() * sizeof(_records[0]));
    std::string text = contig + join(alleles);
    for (const int allele : genotype) text += static_cast<char>(allele);
    _records.emplace_back(position, std::hash<std::string>()(text));
  }

  void refuse_any(const std::string& name) {
    std::ranges::sort(_records);
    const auto repeat = std::ranges::adjacent_find(_records);
    if (repeat == _records.end()) return;
    throw InputError(cat(name, " has the same record twice, at the position ", repeat->first + 1,
                         ". Remove the copies with: bcftools sort | bcftools norm -d exact"));
  }

 private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> _records;
};

}  // namespace zoo::variant
