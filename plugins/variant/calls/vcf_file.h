#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "plugins/variant/genome/regions.h"

namespace zoo::variant {

struct VcfHeader {
  std::vector<Contig> contigs;
  std::vector<std::string> samples;
  std::vector<std::string> lines;  ///< Beside the filters and fields of one sample's calls: "##INFO=<...>".
};

/// Takes the lines of a VCF, and writes them as they are or as BCF.
class VcfFile {
 public:
  /// It writes the header at once.
  VcfFile(std::ostream& out, bool is_bcf, const VcfHeader& header);
  VcfFile(const VcfFile&) = delete;
  VcfFile& operator=(const VcfFile&) = delete;
  ~VcfFile();

  /// A line without its end. The header must declare all that it uses.
  void write(std::string record);
  void finish();

 private:
  class BcfEncoder;

  std::ostream& _out;
  std::unique_ptr<BcfEncoder> _bcf;
};

/// Indexes a BCF or a compressed VCF, in place of any older index. It leaves any other file alone.
void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs);

}  // namespace zoo::variant
