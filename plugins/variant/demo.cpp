#include "plugins/variant/demo.h"

#include <htslib/faidx.h>
#include <htslib/sam.h>
#include <algorithm>
#include <array>
#include <span>

#include "plugins/variant/genome/hts.h"
#include "zoo/atomic_file.h"
#include "zoo/random.h"
#include "zoo/text.h"

namespace zoo::variant {
namespace {

constexpr std::size_t read_length = 100;
constexpr std::size_t demo_depth = 20;
constexpr double demo_error_rate = 0.015;

char random_base(Random& random) {
  return "ACGT"[random.below(4)];
}

char other_base(char base, Random& random) {
  return "ACGTACG"[std::string_view("ACGT").find(base) + 1 + random.below(3)];
}

/// For each position of the reference, what a haplotype has there: a base, several, or none.
using DemoHaplotype = std::vector<std::string>;

struct DemoGenome {
  DemoGenome(std::size_t length, Random& random) {
    for (std::size_t i = 0; i < length; ++i) reference += random_base(random);
    for (const char base : reference) haplotypes[0].emplace_back(1, base);
    haplotypes[1] = haplotypes[0];
    for (std::size_t at = 150; at + 150 < length; at += 60 + random.below(60)) add_variant(at, random);
  }

  void add_variant(std::size_t at, Random& random) {
    const std::size_t kind = random.below(6);
    const std::string replaced = reference.substr(at, kind == 0 ? 3 : 1);
    std::string allele(1, kind < 2 ? reference[at] : other_base(reference[at], random));
    if (kind == 1) allele += {random_base(random), random_base(random)};
    const bool is_homozygous = random.below(3) == 0;
    for (DemoHaplotype& haplotype :
         std::span(haplotypes).subspan(is_homozygous ? 0 : random.below(2), is_homozygous ? 2 : 1)) {
      std::fill_n(haplotype.begin() + static_cast<std::ptrdiff_t>(at), replaced.size(), "");
      haplotype[at] = allele;
    }
    truth += cat("demo\t", at + 1, "\t.\t", replaced, '\t', allele, "\t.\tPASS\t.\tGT\t",
                 is_homozygous ? "1/1" : "0/1", '\n');
  }

  std::string reference;
  std::array<DemoHaplotype, 2> haplotypes;
  std::string truth;
};

std::string sam_line(const DemoHaplotype& haplotype, std::size_t start, std::size_t number, Random& random) {
  std::string bases;
  std::string steps;
  for (std::size_t at = start; bases.size() < read_length || !steps.ends_with('M'); ++at) {
    bases += haplotype[at];
    steps += haplotype[at].empty() ? "D" : "M" + std::string(haplotype[at].size() - 1, 'I');
  }
  std::string qualities;
  for (char& base : bases) {
    const bool is_wrong = random.uniform() < demo_error_rate;
    if (is_wrong) base = other_base(base, random);
    qualities += static_cast<char>('!' + (is_wrong ? 10 : 20) + random.below(20));
  }
  std::string cigar;
  for (std::size_t begin = 0, end = 0; begin < steps.size(); begin = end) {
    end = std::min(steps.find_first_not_of(steps[begin], begin), steps.size());
    cigar += cat(end - begin, steps[begin]);
  }
  return cat("read", number, '\t', 16 * random.below(2), "\tdemo\t", start + 1, "\t60\t", cigar,
             "\t*\t0\t0\t", bases, '\t', qualities);
}

void write_reads(const DemoGenome& genome, const std::string& path, Random& random) {
  const std::string text = cat("@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:demo\tLN:", genome.reference.size(),
                               "\n@RG\tID:demo\tSM:demo\n");
  const Owned<sam_hdr_t, sam_hdr_destroy> header(sam_hdr_parse(text.size(), text.c_str()));
  const Owned<bam1_t, bam_destroy1> record(bam_init1());
  Owned<htsFile, hts_close> file(hts_open(path.c_str(), "wb"));
  bool is_written = file && sam_hdr_write(file.get(), header.get()) == 0;
  for (std::size_t start = 0; is_written && start + read_length + 20 < genome.reference.size(); ++start) {
    const DemoHaplotype& haplotype = genome.haplotypes[random.below(2)];
    if (random.below(read_length) >= demo_depth || haplotype[start].empty()) continue;
    std::string line = sam_line(haplotype, start, start, random);
    kstring_t view{line.size(), line.size() + 1, line.data()};
    is_written = sam_parse1(&view, header.get(), record.get()) >= 0 &&
                 sam_write1(file.get(), header.get(), record.get()) >= 0;
  }
  if (!is_written || hts_close(file.release()) != 0 || sam_index_build(path.c_str(), 0) != 0) {
    throw std::runtime_error("cannot write " + path);
  }
}

Corpus write_genome(const std::string& stem, std::size_t length, Random random) {
  const DemoGenome genome(length, random);
  Corpus corpus;
  for (const auto& [name, ending] :
       SettingValues{{"reads", ".bam"}, {"reference", ".fa"}, {"truth", ".vcf"}, {"confident", ".bed"}}) {
    corpus[name] = {stem + ending, stem + ending};
  }
  replace_file(stem + ".fa", cat(">demo\n", genome.reference, '\n'));
  if (fai_build((stem + ".fa").c_str()) != 0) throw std::runtime_error("cannot index " + stem + ".fa");
  replace_file(stem + ".bed", cat("demo\t0\t", length, '\n'));
  replace_file(stem + ".vcf",
               cat("##fileformat=VCFv4.2\n##contig=<ID=demo,length=", length,
                   ">\n##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n",
                   "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tdemo\n", genome.truth));
  write_reads(genome, stem + ".bam", random);
  return corpus;
}

}  // namespace

Demo write_demo_genomes(const std::filesystem::path& folder, std::uint64_t seed) {
  prepare_htslib();
  return {
      .train = write_genome(folder / "train", 40'000, Random({seed, 0})),
      .valid = write_genome(folder / "valid", 4'000, Random({seed, 1})),
      .values = {{"trainer.batch_size", "32"}, {"trainer.max_steps", "300"}, {"trainer.valid_every", "75"}}};
}

}  // namespace zoo::variant
