#pragma once

#include <filesystem>
#include <ostream>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/reference_blocks.h"
#include "zoo/records.h"

namespace zoo::variant {

/// It has either a stream, for a VCF or a gVCF, or a sink of `result_fields`.
struct CallDestination {
  std::ostream* out = nullptr;
  records::Sink* sink = nullptr;
  bool is_gvcf = false;
};

records::Schema result_fields();

/// Writes calls a stretch at a time.
class VcfWriter {
 public:
  VcfWriter(const CallDestination& destination, const std::string& sample_name,
            const std::vector<Contig>& contigs);

  void write(const std::string& contig, std::span<const Call> calls,
             std::span<const ReferenceBlock> blocks = {});

  /// "71 variant calls at 78 candidate sites"
  std::string describe() const;

 private:
  void write_block(const std::string& contig, const ReferenceBlock& block) const;

  CallDestination _to;
  std::int64_t _sites = 0;
  std::int64_t _variants = 0;
};

/// A call's line, without its end.
std::string vcf_record(const Call& call, bool is_gvcf);

/// Replaces any older index of a compressed VCF.
void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs);

}  // namespace zoo::variant
