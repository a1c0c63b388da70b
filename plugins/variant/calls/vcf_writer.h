#pragma once

#include <optional>
#include <ostream>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/calls/reference_blocks.h"
#include "plugins/variant/calls/vcf_file.h"
#include "zoo/records.h"
#include "zoo/settings.h"

namespace zoo::variant {

/// It has either a stream, for a VCF or a gVCF, or a sink of `result_fields`.
struct CallDestination {
  std::ostream* out = nullptr;
  records::Sink* sink = nullptr;
  bool is_gvcf = false;
  bool is_bcf = false;
};

records::Schema result_fields();
/// Adds those that only some settings fill.
void add_result_fields(const Settings& settings, records::Schema& fields);

/// Writes calls a stretch at a time.
class VcfWriter {
 public:
  VcfWriter(const CallDestination& destination, const VcfHeader& header);

  void write(const std::string& contig, std::span<const Call> calls,
             std::span<const ReferenceBlock> blocks = {});
  void finish();

  /// "71 variant calls at 78 candidate sites"
  std::string describe() const;

 private:
  CallDestination _to;
  std::optional<VcfFile> _file;  // Unless there is a sink.
  std::int64_t _sites = 0;
  std::int64_t _variants = 0;
};

/// A call's GT: "0/1", "1|0", "./." or "1".
std::string genotype_text(const Call& call);

/// A call's line, without its end.
std::string vcf_record(const Call& call, bool is_gvcf);

}  // namespace zoo::variant
