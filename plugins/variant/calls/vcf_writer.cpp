#include "plugins/variant/calls/vcf_writer.h"

#include <htslib/tbx.h>
#include <algorithm>
#include <cmath>

#include "plugins/variant/genome/hts.h"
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

}  // namespace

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

  const auto [first, second] = call.genotype();
  const char* filter = call.passes() ? "PASS" : "LowQual";
  const bool is_no_call = second == 0 && call.genotype_quality() < least_confident_reference;
  return cat(site.contig, '\t', site.position + 1, "\t.\t", site.alleles[0], '\t',
             with_separator(alternatives), '\t', std::round(10 * call.quality()) / 10, '\t',
             second == 0 ? "RefCall" : filter, "\t.\tGT:GQ:DP:AD:VAF:PL\t",
             is_no_call ? "./." : cat(first, '/', second), ':', call.genotype_quality(), ':', site.depth, ':',
             with_separator(counts), ':', with_separator(fractions), ':', with_separator(likelihoods));
}

VcfWriter::VcfWriter(std::ostream& out, bool is_gvcf, const std::string& sample_name,
                     const std::vector<Contig>& contigs)
    : _out(out), _is_gvcf(is_gvcf) {
  _out << fixed_header;
  for (const Contig& contig : contigs) {
    _out << "##contig=<ID=" << contig.name << (contig.length > 0 ? cat(",length=", contig.length) : "")
         << ">\n";
  }
  const std::string name = tidy(sample_name);
  _out << "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t" << (name.empty() ? "sample" : name)
       << '\n';
}

void VcfWriter::write(const WindowCalls& window) {
  if (window.contig != _contig) {
    finish();
    _contig = window.contig;
    _written_to = 0;
  }
  if (!window.blocks.empty()) {
    _held.push_back({{window.blocks.begin(), window.blocks.end()}, window.reference});
  }
  for (const Call& call : window.calls) write_calls(_queue.push(call));
  // A long stretch without candidates must not pile up its blocks.
  if (window.calls.empty() && _held.size() > 2) finish();
}

void VcfWriter::finish() {
  write_calls(_queue.flush());
  write_blocks(INT64_MAX);
}

void VcfWriter::write_calls(const std::vector<Call>& calls) {
  for (const Call& call : calls) {
    write_blocks(call.site.position);
    _out << vcf_record(call, _is_gvcf) << '\n';
    _written_to = std::max(_written_to, call.site.span().end);
    ++_sites;
    _variants += call.passes() ? 1 : 0;
  }
}

void VcfWriter::write_blocks(Position end) {
  for (; !_held.empty(); _held.pop_front()) {
    auto& [blocks, reference] = _held.front();
    for (; !blocks.empty(); blocks.pop_front()) {
      const ReferenceBlock& block = blocks.front();
      const Interval part{std::max(block.span.begin, _written_to), std::min(block.span.end, end)};
      if (part.begin < part.end) {
        _out << _contig << '\t' << part.begin + 1 << "\t.\t" << reference[part.begin]
             << "\t<*>\t0\t.\tEND=" << part.end << "\tGT:GQ:MIN_DP:PL\t"
             << (block.is_reference ? "0/0:" : "./.:") << block.genotype_quality << ':' << block.min_depth
             << ':' << block.likelihoods[0] << ',' << block.likelihoods[1] << ',' << block.likelihoods[2]
             << '\n';
        _written_to = part.end;
      }
      if (block.span.end > end) return;
    }
  }
}

std::string VcfWriter::describe() const {
  return cat(count_of(_variants, "variant call"), " at ", count_of(_sites, "candidate site"));
}

void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs) {
  prepare_htslib();
  for (const char* ending : {".tbi", ".csi"}) std::filesystem::remove(file.native() + ending);
  const bool needs_csi =
      std::ranges::any_of(contigs, [](const Contig& contig) { return contig.length >= max_tabix_length; });
  const std::string path = std::filesystem::absolute(file);
  const std::string partial = path + ".index-partial";
  if (tbx_index_build2(path.c_str(), partial.c_str(), needs_csi ? 14 : 0, &tbx_conf_vcf) != 0) {
    std::filesystem::remove(partial);
    throw std::runtime_error(cat(file.native(), " is whole, but its index could not be written."));
  }
  std::filesystem::rename(partial, path + (needs_csi ? ".csi" : ".tbi"));
}

}  // namespace zoo::variant
