#pragma once

#include <deque>
#include <ostream>

#include "plugins/variant/calls/caller.h"

namespace zoo::variant {

/// Writes a VCF, or a gVCF, from windows in order.
class VcfWriter {
 public:
  VcfWriter(std::ostream& out, bool is_gvcf, const std::string& sample_name,
            const std::vector<Contig>& contigs);

  void write(const WindowCalls& window);
  void finish();

  /// "71 variant calls at 78 candidate sites"
  std::string describe() const;

 private:
  struct HeldBlocks {
    std::deque<ReferenceBlock> blocks;
    Bases reference;
  };

  void write_calls(const std::vector<Call>& calls);
  void write_blocks(Position end);

  std::ostream& _out;
  bool _is_gvcf;
  std::string _contig;
  CallQueue _queue;
  std::deque<HeldBlocks> _held;
  Position _written_to = 0;  // Blocks leave out what a call's record covers.
  std::int64_t _sites = 0;
  std::int64_t _variants = 0;
};

/// A call's line, without its end.
std::string vcf_record(const Call& call, bool is_gvcf);

/// Replaces any older index of a compressed VCF.
void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs);

}  // namespace zoo::variant
