#include "plugins/variant/calls/caller.h"

#include "plugins/variant/calls/given_sites.h"
#include "plugins/variant/sample.h"
#include "plugins/variant/settings.h"
#include "zoo/error.h"

namespace zoo::variant {
namespace {

/// Reads that look heterozygous leave a haploid call in doubt. So each such genotype's probability goes to
/// its two alleles, by their shares of the reads.
void share_out_heterozygotes(Call& call) {
  for (std::size_t index = 0; index < call.probabilities.size(); ++index) {
    const auto [first, second] = Call::genotype_at(index);
    const double reads = call.site.counts[first] + call.site.counts[second];
    if (first == second || reads == 0) continue;
    for (const int allele : {first, second}) {
      call.probabilities[allele * (allele + 3) / 2] +=
          call.probabilities[index] * call.site.counts[allele] / reads;
    }
  }
}

}  // namespace

Caller::Caller(const Settings& settings, const Sample& sample)
    : _rule(read_settings<CallSettings>(settings).merge_rule),
      _ploidy(settings, &sample.reference().contigs()) {
  if (const std::optional<std::string> file = read_settings<CallSettings>(settings).sites) {
    _sites = std::make_shared<const GivenSites>(InputFile{*file, *file}, sample);
  }
}

Caller::Caller(const Settings& settings, const Contigs* contigs)
    : _rule(read_settings<CallSettings>(settings).merge_rule), _ploidy(settings, contigs) {
  if (settings.has("call.sites")) {
    throw InputError(settings.locate("call.sites") +
                     ": has no effect here. It is for zoo predict and zoo eval, on one sample's reads.");
  }
}

Call Caller::operator()(const Site& site, std::span<const ScoredImage> images,
                        std::optional<MergeRule> rule) const {
  return fit_ploidy(make_call(site, images, rule.value_or(_rule)), rule.value_or(_rule));
}

Call Caller::with_all_alleles(const Site& site, std::span<const ScoredImage> images) const {
  return fit_ploidy(merge_images(site, images, _rule), _rule);
}

Call Caller::fit_ploidy(Call call, MergeRule rule) const {
  if (_ploidy.at(call.site.contig, call.site.position) == 2) return call;
  if (rule != MergeRule::DeepVariant) share_out_heterozygotes(call);
  call.make_haploid();
  return call;
}

}  // namespace zoo::variant
