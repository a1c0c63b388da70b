#include "plugins/variant/calls/given_sites.h"

#include <algorithm>
#include <set>
#include <utility>

#include "plugins/variant/calls/site_genotyper.h"
#include "plugins/variant/sample.h"
#include "plugins/variant/truth/vcf_reader.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

/// A record's PL grows with the square of this.
constexpr std::size_t max_given_alleles = 255;
constexpr std::size_t bytes_per_memory_check = std::size_t{1} << 20U;

std::string place_of(const Site& site) {
  return cat(site.contig, ':', site.position + 1);
}

void check_record(const Site& site, const Contigs& contigs, const std::string& name) {
  if (site.alleles.empty() || site.alleles[0].empty() || site.alleles[0] == ".") {
    throw InputError(cat(name, " has a record without REF, at ", place_of(site), '.'));
  }
  if (site.alleles.size() > max_given_alleles) {
    throw InputError(cat(name, " has over ", max_given_alleles, " alleles at ", place_of(site),
                         ". Split them with: bcftools norm -m-"));
  }
  if (site.position < 0 || site.span().end > contigs.lengths.at(site.contig)) {
    throw InputError(cat(name, " has a record at ", place_of(site), ", beyond that contig of ",
                         contigs.file_name, ". Are they for the same build?"));
  }
}

}  // namespace

GivenSites::GivenSites(const InputFile& file, const Sample& sample) : _name(file.name) {
  const Contigs& contigs = sample.reference().contigs();
  std::set<std::string> called_contigs;
  for (const Locus& window : sample.windows()) called_contigs.insert(window.contig);
  const Account account(_name, "sites");
  Tally unspelt;
  std::size_t unchecked_bytes = 0;
  for (VcfReader reader(file, /*needs_samples=*/false); reader.next();) {
    Site site{.contig = reader.contig(),
              .position = reader.position(),
              .alleles = reader.alleles(),
              .id = reader.id()};
    const bool is_known = contigs.lengths.contains(site.contig);
    if (!is_known && (sample.is_whole() || contigs.twin_of(site.contig))) {
      throw InputError(contigs.explain_missing(site.contig, _name));
    }
    if (is_known) check_record(site, contigs, _name);
    if (sample.is_whole() && !called_contigs.contains(site.contig)) {
      throw InputError(cat(_name, " has a site at ", place_of(site), ", on a contig that ",
                           sample.file_name(), " does not have. Give --regions without it."));
    }
    if (!called_contigs.contains(site.contig) || !sample.is_wanted(site.contig, site.position)) {
      account.leave_out("outside the regions");
      continue;
    }
    account.use();
    if (!can_be_genotyped(site)) unspelt.add([&] { return "at " + place_of(site); });
    // A vector that grows holds its sites thrice for a moment.
    unchecked_bytes += (3 * sizeof(Site)) + site.id.size();
    for (const std::string& allele : site.alleles) unchecked_bytes += sizeof(std::string) + allele.size();
    if (unchecked_bytes > bytes_per_memory_check) require_memory(std::exchange(unchecked_bytes, 0));
    std::vector<Site>& sites = _sites[site.contig];
    sites.push_back(std::move(site));
  }
  for (auto& [contig, sites] : _sites) std::ranges::stable_sort(sites, {}, &Site::position);
  unspelt.report(_name, "written as NoCall, since ALT is missing or does not spell other bases", "site");
  if (_sites.empty()) warn(_name, " has no site", sample.is_whole() ? "." : " in these regions.");
}

std::span<const Site> GivenSites::in(const Locus& window, const Reference& reference) const {
  const auto found = _sites.find(window.contig);
  if (found == _sites.end()) return {};
  const std::span<const Site> sites{
      std::ranges::lower_bound(found->second, window.span.begin, {}, &Site::position),
      std::ranges::lower_bound(found->second, window.span.end, {}, &Site::position)};
  if (sites.empty()) return sites;
  const Bases bases = reference.fetch({window.contig, hull_of(sites)});
  for (const Site& site : sites) {
    for (Position position = site.position; const char base : site.alleles[0]) {
      if (const char own = bases[position++]; own == 'N' || own == base) continue;
      throw InputError(cat(_name, " has REF ", quote(site.alleles[0]), " at ", place_of(site), ", where ",
                           reference.file().name, " has ", quote(bases.slice(site.span())),
                           ". Are they for the same build?"));
    }
  }
  return sites;
}

}  // namespace zoo::variant
