#pragma once

#include <memory>
#include <set>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/reference_blocks.h"
#include "plugins/variant/sample.h"

namespace zoo::variant {

/// How the images of a site become a call.
class Caller {
 public:
  /// `contigs` are those that the settings' names are checked against.
  Caller(const Settings& settings, const Contigs* contigs);

  Call operator()(const Site& site, std::span<const ScoredImage> images,
                  std::optional<MergeRule> rule = {}) const;

 private:
  MergeRule _rule;
  std::set<std::string> _haploid;
  Regions _pseudoautosomal;
};

/// What one window gives.
struct WindowCalls {
  std::shared_ptr<const Sample> sample;  ///< Null for examples.
  std::string contig;
  std::vector<Call> calls;
  ReadCounts counts;
  std::vector<ReferenceBlock> blocks;  ///< For a gVCF, as is `reference`.
  Bases reference;
};

/// Holds calls back until no later one can overlap them, and resolves those that do.
class CallQueue {
 public:
  /// Returns the calls that are now final.
  std::vector<Call> push(Call call);
  std::vector<Call> flush();

 private:
  std::vector<Call> _calls;
  Position _end = 0;
};

}  // namespace zoo::variant
