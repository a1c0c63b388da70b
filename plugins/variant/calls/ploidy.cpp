#include "plugins/variant/calls/ploidy.h"

#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/settings.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::variant {

Ploidy::Ploidy(const Settings& settings, const Contigs* contigs) {
  check_ploidy(settings);
  const auto call = read_settings<CallSettings>(settings);
  _usual = call.ploidy;
  if (_usual == 1) return;
  for (const std::string& contig : call.haploid_contigs) {
    if (contigs != nullptr && !contigs->lengths.contains(contig)) {
      throw InputError(contigs->explain_missing(contig, settings.locate("call.haploid_contigs")));
    }
    _haploid.insert(contig);
  }
  if (!_haploid.empty() && settings.entry("call.haploid_contigs").origin.kind == Origin::Kind::Saved) {
    warn("the model was stored with haploid contigs: ", join(call.haploid_contigs),
         ". For a sample with two copies of them, give --call.haploid_contigs none.");
  }
  if (!call.par_regions || _haploid.empty()) return;
  if (contigs == nullptr) throw InputError(settings.locate("call.par_regions") + ": needs --reference.");
  _pseudoautosomal = read_regions({*call.par_regions, *call.par_regions}, *contigs);
}

int Ploidy::at(const std::string& contig, Position position) const {
  return _haploid.contains(contig) && !_pseudoautosomal.contain(contig, {position, position + 1}) ? 1
                                                                                                  : _usual;
}

void check_ploidy(const Settings& settings) {
  const std::int64_t ploidy = settings.integer("call.ploidy");
  if (ploidy > 2) {
    throw InputError(
        cat(settings.locate("call.ploidy"), ": must be 1 or 2, since the network tells only no, ",
            "one and two copies apart. For polyploids and pools, use a caller such as freebayes."));
  }
  if (ploidy == 1 && settings.has("call.haploid_contigs") &&
      settings.entry("call.haploid_contigs").origin.is_users()) {
    throw InputError(
        settings.locate("call.haploid_contigs") +
        ": has no effect with call.ploidy 1, which makes every contig haploid. Give one of them.");
  }
}

}  // namespace zoo::variant
