#pragma once

#include <map>
#include <memory>
#include <optional>

#include "plugins/variant/calls/vcf_file.h"
#include "plugins/variant/cohort/cohort.h"
#include "plugins/variant/cohort/joint_site.h"
#include "zoo/predictor.h"

namespace zoo::variant {

/// What a predictor notes as it opens a cohort. Its writer, made before or after, finds it here.
struct CohortSource {
  std::shared_ptr<const Cohort> cohort;
  VcfHeader header;  ///< As for one sample.
};

/// Writes a cohort's VCF. It takes each member's MemberWindow in turn, window by window.
class CohortOutput : public ResultWriter {
 public:
  CohortOutput(const CohortSource& source, std::ostream& out, bool is_bcf)
      : _source(source), _out(out), _is_bcf(is_bcf) {}

  void write(const std::any& result) override;
  void finish() override;
  std::string describe(std::int64_t items) const override;
  void published(const std::filesystem::path& file) override;

 private:
  struct Used {
    ReadCounts reads;
    std::int64_t records = 0;
  };
  struct Inheritance {
    std::int64_t sites = 0;  ///< With all of the genotypes that it takes.
    std::int64_t errors = 0;
  };

  VcfFile& file();
  void write_site(const std::string& contig, const JointSite& site);
  int count_mendelian_errors(const std::string& contig, const JointSite& site);
  void report();

  const CohortSource& _source;
  std::ostream& _out;
  bool _is_bcf;
  std::optional<VcfFile> _file;

  std::vector<Track> _tracks;                       // Of the window at hand.
  std::map<std::size_t, Used> _used;                // By member.
  std::map<std::size_t, Inheritance> _inheritance;  // By child.
  std::size_t _windows = 0;
  std::int64_t _sites = 0;
};

}  // namespace zoo::variant
