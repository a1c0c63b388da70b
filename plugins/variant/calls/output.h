#pragma once

#include <map>

#include "plugins/variant/calls/vcf_writer.h"
#include "plugins/variant/calls/window.h"
#include "plugins/variant/deepvariant/messages.h"
#include "zoo/predictor.h"

namespace zoo::variant {

/// What `zoo predict` writes. It takes WindowCalls in order, or lists of Records with probabilities in any
/// order.
class VcfOutput : public ResultWriter {
 public:
  VcfOutput(const Destination& destination, const Settings& settings);

  bool is_gvcf() const { return _format == CallFormat::Gvcf; }

  /// One of these comes before any result. Records may come without a reference.
  void begin(std::shared_ptr<const Sample> sample);
  void begin_records(const Contigs* contigs);

  void write(const std::any& result) override;
  void finish() override;
  std::string describe(std::int64_t items) const override;
  void published(const std::filesystem::path& file) override;

 private:
  struct HeldSite {
    Site site;
    std::vector<ScoredImage> images;
    bool is_deepvariants = false;  ///< Its network gave the probabilities, so its rule merges them.
  };

  void require_first();
  void hold(const Record& record);
  void write_held();

  std::ostream& _out;
  const Settings& _settings;
  CallFormat _format;
  bool _has_begun = false;
  Contigs _contigs;
  std::string _sample_name;
  std::shared_ptr<const Sample> _sample;
  std::size_t _windows = 0;
  ReadCounts _counts;
  std::unique_ptr<Caller> _caller;  // For records.
  std::map<std::string, std::map<std::pair<Position, std::vector<std::string>>, HeldSite>> _held;
  std::unique_ptr<VcfWriter> _vcf;
};

}  // namespace zoo::variant
