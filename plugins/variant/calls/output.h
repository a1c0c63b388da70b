#pragma once

#include <map>

#include "plugins/variant/calls/vcf_writer.h"
#include "plugins/variant/calls/window.h"
#include "plugins/variant/deepvariant/messages.h"
#include "zoo/predictor.h"
#include "zoo/provenance.h"

namespace zoo::variant {

/// The one sample, or set of examples, whose calls are to be written. A predictor notes it as it opens the
/// input, and its writer, made before or after, finds it here.
class CallSource {
 public:
  /// It refers to the settings. Throws an InputError for a name that promises something else than calls.
  CallSource(const std::string& output_name, const Settings& settings);

  /// Records may come without a reference.
  void begin(std::shared_ptr<const Sample> opened);
  void begin_records(const Contigs* known);

  /// It names the model and the reference.
  VcfHeader header() const;

  bool is_gvcf;
  Provenance provenance;
  Contigs contigs;
  std::string sample_name;
  std::shared_ptr<const Sample> sample;
  std::unique_ptr<Caller> caller;  ///< For records.

 private:
  void require_first() const;

  const Settings& _settings;
};

/// What `zoo predict` writes. It takes WindowCalls in order, or lists of Records with probabilities in any
/// order.
class VcfOutput : public ResultWriter {
 public:
  VcfOutput(CallSource& source, const CallDestination& destination, const Settings& settings)
      : _source(source), _to(destination), _settings(settings) {}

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

  void hold(const Record& record);
  void write_held();

  CallSource& _source;
  CallDestination _to;
  const Settings& _settings;

  std::size_t _windows = 0;
  ReadCounts _counts;
  std::map<std::string, std::map<std::pair<Position, std::vector<std::string>>, HeldSite>> _held;
  std::unique_ptr<VcfWriter> _vcf;
};

}  // namespace zoo::variant
