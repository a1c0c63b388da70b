#pragma once

#include <span>

#include "plugins/variant/genome/alignments.h"
#include "plugins/variant/genome/read_type.h"

namespace zoo::variant {

/// What kind of reads a file has, by its header and a few reads from several places. It does not depend on
/// the regions that are asked for.
struct Survey {
  Survey(const Alignments& alignments, const Reference& reference);

  bool is_long() const { return read_length > 600; }
  bool is_noisy() const { return !sign_of_noise.empty(); }
  ReadType type() const;
  /// "short", "hifi", "nanopore", "noisy short" or "noisy long"
  const char* kind() const;

  Position read_length = 0;  ///< The median.
  /// Why they are not Illumina's or HiFi: "its read groups say PL:ONT". Empty if they are taken for those.
  std::string sign_of_noise;
  /// Long and noisy, but neither PacBio's nor with more errors than today's Nanopore reads.
  bool is_nanopore = false;
};

/// Throws an InputError if the reads, which have their edits and are sorted by start, were aligned to other
/// bases than those of `reference_name`.
void check_alignment(std::span<const Read> reads, const std::string& contig, const std::string& file_name,
                     const std::string& reference_name);

}  // namespace zoo::variant
