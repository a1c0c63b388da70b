#include "plugins/variant/calls/vcf_writer.h"

#include <htslib/tbx.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>

#include "plugins/variant/genome/hts.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::variant {
namespace {

constexpr int least_confident_reference = 20;
constexpr int impossible_likelihood = 990;
constexpr Position max_tabix_length = Position{1} << 29U;

constexpr std::string_view fixed_header = R"(##fileformat=VCFv4.2
##source=zoo
##FILTER=<ID=PASS,Description="All filters passed">
##FILTER=<ID=RefCall,Description="A candidate that the model takes for the reference">
##FILTER=<ID=LowQual,Description="QUAL is below 1">
##ALT=<ID=*,Description="Any other allele">
##INFO=<ID=END,Number=1,Type=Integer,Description="Last position of a reference block">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Phred-scaled probability that the genotype is wrong">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Usable reads">
##FORMAT=<ID=MIN_DP,Number=1,Type=Integer,Description="Fewest usable reads in a reference block">
##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads that show each allele">
##FORMAT=<ID=VAF,Number=A,Type=Float,Description="AD over DP">
##FORMAT=<ID=PL,Number=G,Type=Integer,Description="Phred-scaled genotype probabilities, relative to the best">
)";

template <typename Values>
std::string with_separator(const Values& values) {
  std::string text;
  for (const auto& value : values) text += cat(text.empty() ? "" : ",", value);
  return text;
}

const char* filter_of(const Call& call) {
  if (call.genotype()[1] == 0) return "RefCall";
  return call.passes() ? "PASS" : "LowQual";
}

std::string genotype_text(const Call& call) {
  const auto [first, second] = call.genotype();
  return second == 0 && call.genotype_quality() < least_confident_reference ? "./." : cat(first, '/', second);
}

double rounded_quality(const Call& call) {
  return std::round(10 * call.quality()) / 10;
}

records::Row row_of(const Call& call) {
  const Site& site = call.site;
  return {site.contig,
          site.position + 1,
          site.alleles[0],
          with_separator(std::span(site.alleles).subspan(1)),
          rounded_quality(call),
          filter_of(call),
          genotype_text(call),
          call.genotype_quality(),
          site.depth,
          site.counts,
          call.likelihoods()};
}

}  // namespace

records::Schema result_fields() {
  using records::Field;
  using records::Type;
  return {{"chrom"},
          {"pos", Type::Integer},
          {"ref"},
          {"alt"},
          {"qual", Type::Real},
          {"filter"},
          {"gt"},
          {"gq", Type::Integer},
          {"dp", Type::Integer},
          Field::list("ad", Type::Integer),
          Field::list("pl", Type::Integer)};
}

std::string vcf_record(const Call& call, bool is_gvcf) {
  const Site& site = call.site;
  std::vector<std::string> alternatives(site.alleles.begin() + 1, site.alleles.end());
  std::vector<int> counts = site.counts;
  std::vector<int> likelihoods = call.likelihoods();
  if (is_gvcf) {
    alternatives.emplace_back("<*>");
    counts.push_back(0);
    likelihoods.insert(likelihoods.end(), counts.size(), impossible_likelihood);
  }
  std::vector<double> fractions;
  for (const int count : std::span(counts).subspan(1)) {
    fractions.push_back(count / std::max<double>(site.depth, 1));
  }

  return cat(site.contig, '\t', site.position + 1, "\t.\t", site.alleles[0], '\t',
             with_separator(alternatives), '\t', rounded_quality(call), '\t', filter_of(call),
             "\t.\tGT:GQ:DP:AD:VAF:PL\t", genotype_text(call), ':', call.genotype_quality(), ':', site.depth,
             ':', with_separator(counts), ':', with_separator(fractions), ':', with_separator(likelihoods));
}

VcfWriter::VcfWriter(const CallDestination& destination, const std::string& sample_name,
                     const std::vector<Contig>& contigs)
    : _to(destination) {
  if (_to.out == nullptr) return;
  *_to.out << fixed_header;
  for (const Contig& contig : contigs) {
    *_to.out << "##contig=<ID=" << contig.name << (contig.length > 0 ? cat(",length=", contig.length) : "")
             << ">\n";
  }
  const std::string name = tidy(sample_name);
  *_to.out << "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" << (name.empty() ? "sample" : name)
           << '\n';
}

void VcfWriter::write(const std::string& contig, std::span<const Call> calls,
                      std::span<const ReferenceBlock> blocks) {
  auto block = blocks.begin();
  for (const Call& call : calls) {
    for (; block != blocks.end() && block->span.begin < call.site.position; ++block) {
      write_block(contig, *block);
    }
    if (_to.sink != nullptr) {
      _to.sink->add(row_of(call));
    } else {
      *_to.out << vcf_record(call, _to.is_gvcf) << '\n';
    }
    ++_sites;
    _variants += call.passes() ? 1 : 0;
  }
  for (; block != blocks.end(); ++block) write_block(contig, *block);
}

void VcfWriter::write_block(const std::string& contig, const ReferenceBlock& block) const {
  *_to.out << contig << '\t' << block.span.begin + 1 << "\t.\t" << block.base
           << "\t<*>\t0\t.\tEND=" << block.span.end << "\tGT:GQ:MIN_DP:PL\t"
           << (block.is_reference() ? "0/0:" : "./.:") << block.genotype_quality << ':' << block.min_depth
           << ':' << block.likelihoods[0] << ',' << block.likelihoods[1] << ',' << block.likelihoods[2]
           << '\n';
}

std::string VcfWriter::describe() const {
  return cat(count_of(_variants, "variant call"), " at ", count_of(_sites, "candidate site"));
}

void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs) {
  namespace fs = std::filesystem;
  prepare_htslib();
  const bool needs_csi =
      std::ranges::any_of(contigs, [](const Contig& contig) { return contig.length >= max_tabix_length; });
  const fs::path path = fs::absolute(file);
  const fs::path index = path.native() + (needs_csi ? ".csi" : ".tbi");
  const fs::perms mode = fs::status(fs::exists(index) ? index : path).permissions();
  for (const char* ending : {".tbi", ".csi"}) {
    fs::remove(path.native() + ending);
  }
  const fs::path partial = path.parent_path() / cat('.', index.filename().native(), ".partial-", getpid());
  if (tbx_index_build2(path.c_str(), partial.c_str(), needs_csi ? 14 : 0, &tbx_conf_vcf) != 0) {
    fs::remove(partial);
    throw std::runtime_error(cat(file.native(), " is whole, but its index could not be written."));
  }
  fs::permissions(partial, mode);
  fs::rename(partial, index);
}

}  // namespace zoo::variant
