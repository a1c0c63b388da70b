#pragma once

#include <memory>

#include "plugins/variant/calls/caller.h"
#include "plugins/variant/calls/reference_blocks.h"
#include "plugins/variant/phasing/fragment.h"
#include "plugins/variant/sample.h"

namespace zoo::variant {

/// What one window gives. It is final, so the outputs of any runs of windows add up to that of all.
struct WindowCalls {
  std::shared_ptr<const Sample> sample;
  Locus window;
  ReadCounts counts;
  std::vector<Call> calls;
  std::vector<ReferenceBlock> blocks;  ///< For a gVCF. They leave out what a call covers.
  std::vector<Call> reaching_in;  ///< For a cohort: those of earlier windows that take some of its bases.
  Fragments fragments;            ///< For phasing.
};

/// A network, as far as calling needs it.
struct ImageJudge {
  const ImageFormat& format;
  std::size_t batch_size;
  std::function<std::vector<CopyProbabilities>(std::span<const std::string_view> pileups)> classify;
};

/// A stretch of a sample, to be read, drawn and called by whichever thread takes it.
struct WindowJob {
  /// At the caller's given sites, if it has any, and else at the candidates.
  WindowCalls run(const ImageJudge& judge, bool is_gvcf) const;

  std::shared_ptr<const Sample> sample;
  std::shared_ptr<const Caller> caller;
  Locus window;
  bool is_phased = false;
};

}  // namespace zoo::variant
