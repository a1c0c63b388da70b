#include "plugins/variant/calls/vcf_writer.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr int least_confident_reference = 20;
constexpr int impossible_likelihood = 990;

template <typename Values>
std::string with_separator(const Values& values) {
  std::string text;
  for (const auto& value : values) text += cat(text.empty() ? "" : ",", value);
  return text.empty() ? "." : text;
}

bool is_no_call(const Call& call) {
  return call.is_missing && call.genotype()[1] == 0;
}

const char* filter_of(const Call& call) {
  if (call.genotype()[1] == 0) return call.is_missing ? "NoCall" : "RefCall";
  return call.passes() ? "PASS" : "LowQual";
}

double rounded_quality(const Call& call) {
  return is_no_call(call) ? 0 : std::round(10 * call.quality()) / 10;
}

int written_genotype_quality(const Call& call) {
  return is_no_call(call) ? 0 : call.genotype_quality();
}

std::vector<int> written_likelihoods(const Call& call) {
  std::vector<int> likelihoods = call.likelihoods();
  if (is_no_call(call)) std::ranges::fill(likelihoods, 0);
  return likelihoods;
}

std::string block_record(const std::string& contig, const ReferenceBlock& block) {
  const char allele = block.is_reference() ? '0' : '.';
  const bool is_diploid = block.ploidy == 2;
  const auto [none, one, two] = block.likelihoods;
  std::ostringstream line;
  line << contig << '\t' << block.span.begin + 1 << "\t.\t" << block.base
       << "\t<*>\t0\t.\tEND=" << block.span.end << "\tGT:GQ:MIN_DP:PL\t" << allele;
  if (is_diploid) line << '/' << allele;
  line << ':' << block.genotype_quality << ':' << block.min_depth << ':' << none << ',';
  if (is_diploid) line << one << ',';
  line << two;
  return std::move(line).str();
}

records::Row row_of(const Call& call, std::span<const records::Column> columns) {
  const Site& site = call.site;
  records::Row row{site.contig,
                   site.position + 1,
                   site.alleles[0],
                   with_separator(std::span(site.alleles).subspan(1)),
                   rounded_quality(call),
                   filter_of(call),
                   genotype_text(call),
                   written_genotype_quality(call),
                   site.depth,
                   site.counts,
                   written_likelihoods(call)};
  for (const records::Column& column : columns.subspan(row.size())) {
    records::Value& value = row.emplace_back();
    if (column.field->name == "id" && site.id != ".") value = site.id;
    if (column.field->name == "ps" && call.phase) value = call.phase->set + 1;
  }
  return row;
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

void add_result_fields(const Settings& settings, records::Schema& fields) {
  if (settings.has("call.sites")) fields.push_back({"id"});
  if (settings.boolean("call.phase")) {
    fields.push_back({"ps", records::Type::Integer});
  }
}

std::string genotype_text(const Call& call) {
  const auto [first, second] = call.phase ? call.phase->alleles : call.genotype();
  const bool doubts_reference =
      call.is_missing || (first + second == 0 && call.genotype_quality() < least_confident_reference);
  const auto text = [&](int allele) {
    return allele == 0 && doubts_reference ? "." : std::to_string(allele);
  };
  return call.ploidy == 1 ? text(first) : text(first) + (call.phase ? '|' : '/') + text(second);
}

std::string vcf_record(const Call& call, bool is_gvcf) {
  const Site& site = call.site;
  std::vector<std::string> alternatives(site.alleles.begin() + 1, site.alleles.end());
  std::vector<int> counts = site.counts;
  std::vector<int> likelihoods = written_likelihoods(call);
  if (is_gvcf) {
    alternatives.emplace_back("<*>");
    counts.push_back(0);
    likelihoods.insert(likelihoods.end(), call.ploidy == 1 ? 1 : counts.size(), impossible_likelihood);
  }
  std::vector<double> fractions;
  for (const int count : std::span(counts).subspan(1)) {
    fractions.push_back(count / std::max<double>(site.depth, 1));
  }

  return cat(site.contig, '\t', site.position + 1, '\t', site.id.empty() ? "." : site.id, '\t',
             site.alleles[0], '\t', with_separator(alternatives), '\t', rounded_quality(call), '\t',
             filter_of(call), "\t.\tGT:GQ:DP:AD:VAF:PL", call.phase ? ":PS\t" : "\t", genotype_text(call),
             ':', written_genotype_quality(call), ':', site.depth, ':', with_separator(counts), ':',
             with_separator(fractions), ':', with_separator(likelihoods),
             call.phase ? cat(':', call.phase->set + 1) : "");
}

VcfWriter::VcfWriter(const CallDestination& destination, const VcfHeader& header) : _to(destination) {
  if (_to.out != nullptr) _file.emplace(*_to.out, _to.is_bcf, header);
}

void VcfWriter::write(const std::string& contig, std::span<const Call> calls,
                      std::span<const ReferenceBlock> blocks) {
  _sites += std::ssize(calls);
  _variants += std::ranges::count_if(calls, &Call::passes);
  if (!_file) {
    for (const Call& call : calls) _to.sink->add(row_of(call, _to.sink->batch.rows().children));
    return;
  }
  auto block = blocks.begin();
  for (const Call& call : calls) {
    for (; block != blocks.end() && block->span.begin < call.site.position; ++block) {
      _file->write(block_record(contig, *block));
    }
    _file->write(vcf_record(call, _to.is_gvcf));
  }
  for (; block != blocks.end(); ++block) _file->write(block_record(contig, *block));
}

void VcfWriter::finish() {
  if (_file) _file->finish();
}

std::string VcfWriter::describe() const {
  return cat(count_of(_variants, "variant call"), " at ", count_of(_sites, "candidate site"));
}

}  // namespace zoo::variant
