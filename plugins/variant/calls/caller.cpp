#include "plugins/variant/calls/caller.h"

#include "plugins/variant/genome/region_file.h"
#include "plugins/variant/settings.h"
#include "zoo/error.h"

namespace zoo::variant {

Caller::Caller(const Settings& settings, const Contigs* contigs) {
  const auto call = read_settings<CallSettings>(settings);
  _rule = call.merge_rule;
  for (const std::string& contig : call.haploid_contigs) {
    if (contigs != nullptr && !contigs->lengths.contains(contig)) {
      throw InputError(contigs->explain_missing(contig, settings.locate("call.haploid_contigs")));
    }
    _haploid.insert(contig);
  }
  if (!call.par_regions || _haploid.empty()) return;
  if (contigs == nullptr) throw InputError(settings.locate("call.par_regions") + ": needs --reference.");
  _pseudoautosomal = read_regions({*call.par_regions, *call.par_regions}, *contigs);
}

Call Caller::operator()(const Site& site, std::span<const ScoredImage> images,
                        std::optional<MergeRule> rule) const {
  Call call = make_call(site, images, rule.value_or(_rule));
  if (_haploid.contains(site.contig) &&
      !_pseudoautosomal.contain(site.contig, {site.position, site.position + 1})) {
    call.restrict_to([](Genotype genotype) { return genotype[0] == genotype[1]; });
  }
  return call;
}

}  // namespace zoo::variant
