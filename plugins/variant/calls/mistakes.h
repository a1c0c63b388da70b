#pragma once

#include <filesystem>
#include <map>
#include <tuple>

#include "plugins/variant/calls/vcf_file.h"
#include "plugins/variant/truth/haplotypes.h"
#include "zoo/atomic_file.h"

namespace zoo::variant {

/// A VCF of the alleles that are false or missed, with the columns TRUTH and QUERY. Only one contig's
/// are held in memory.
class MistakeList {
 public:
  MistakeList(const std::filesystem::path& file, const Contigs& contigs);

  /// Those of a contig come together. `reference` has the bases around the change.
  void add(const std::string& contig, const Change& change, bool is_called, const Bases& reference);
  void commit();

 private:
  /// A wrong genotype has copies on both sides.
  struct Mistake {
    int true_copies = 0;
    int called_copies = 0;
    double quality = 0;
  };

  void write_held();

  std::filesystem::path _path;
  std::vector<Contig> _contigs;
  AtomicFile _file;
  VcfFile _vcf;
  std::string _contig;
  std::map<std::tuple<Position, std::string, std::string>, Mistake> _held;  // By POS, REF and ALT.
};

}  // namespace zoo::variant
