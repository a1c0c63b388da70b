#include "plugins/variant/calls/caller.h"

#include <utility>

namespace zoo::variant {

Caller::Caller(const Settings& settings, const Contigs* contigs)
    : _rule(settings.text("call.merge") == "deepvariant" ? MergeRule::DeepVariant : MergeRule::AllImages) {
  for (const std::string& contig : settings.list("call.haploid_contigs")) {
    if (contigs != nullptr && !contigs->lengths.contains(contig)) {
      throw InputError(contigs->explain_missing(contig, settings.locate("call.haploid_contigs")));
    }
    _haploid.insert(contig);
  }
  if (!settings.has("call.par_regions") || _haploid.empty()) return;
  if (contigs == nullptr) throw InputError(settings.locate("call.par_regions") + ": needs --reference.");
  _pseudoautosomal =
      Regions({settings.text("call.par_regions"), settings.text("call.par_regions")}, *contigs);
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

std::vector<Call> CallQueue::push(Call call) {
  const bool overlaps =
      !_calls.empty() && call.site.contig == _calls[0].site.contig && call.site.position < _end;
  std::vector<Call> ready = overlaps ? std::vector<Call>() : flush();
  _end = std::max(overlaps ? _end : 0, call.site.span().end);
  _calls.push_back(std::move(call));
  return ready;
}

std::vector<Call> CallQueue::flush() {
  resolve_overlaps(_calls);
  return std::exchange(_calls, {});
}

}  // namespace zoo::variant
