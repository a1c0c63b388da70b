#include "plugins/variant/calls/vcf_file.h"

#include <htslib/hfile.h>
#include <htslib/tbx.h>
#include <htslib/vcf.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "plugins/variant/genome/hts.h"
#include "zoo/error.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::variant {
namespace {

constexpr std::string_view fixed_header = R"(##fileformat=VCFv4.2
##source=zoo
##FILTER=<ID=PASS,Description="All filters passed">
##FILTER=<ID=RefCall,Description="A candidate that the model takes for the reference">
##FILTER=<ID=LowQual,Description="QUAL is below 1">
##FILTER=<ID=NoCall,Description="A given site at which the reads show none of its alleles">
##ALT=<ID=*,Description="Any other allele">
##INFO=<ID=END,Number=1,Type=Integer,Description="Last position of a reference block">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="Phred-scaled probability that the genotype is wrong">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Usable reads">
##FORMAT=<ID=MIN_DP,Number=1,Type=Integer,Description="Fewest usable reads in a reference block">
##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads that show each allele">
##FORMAT=<ID=VAF,Number=A,Type=Float,Description="AD over DP">
##FORMAT=<ID=PL,Number=G,Type=Integer,Description="Phred-scaled genotype probabilities, relative to the best">
##FORMAT=<ID=PS,Number=1,Type=Integer,Description="Position of the first call that this one is phased with">
)";

std::string header_text(const VcfHeader& header) {
  std::string text(fixed_header);
  for (const std::string& line : header.lines) text += tidy(line) + '\n';
  for (const auto& [name, length] : header.contigs) {
    text += cat("##contig=<ID=", name, length > 0 ? cat(",length=", length) : "", ">\n");
  }
  text += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT";
  for (const std::string& sample : header.samples) {
    const std::string name = tidy(sample);
    text += '\t' + (name.empty() ? "sample" : name);
  }
  return text + '\n';
}

void require_bcf(bool is_done) {
  if (!is_done) throw std::runtime_error("htslib could not write the calls as BCF. Try .vcf.gz.");
}

}  // namespace

/// htslib writes only to files, so it gets one in memory, which is emptied into the stream as it fills.
class VcfFile::BcfEncoder {
 public:
  BcfEncoder(std::ostream& out, std::string header) : _out(out) {
    prepare_htslib();
    require_bcf(_memory.number >= 0 && _header && _record);
    hFILE* stream = hdopen(dup(_memory.number), "w");
    require_bcf(stream != nullptr);
    _file.reset(hts_hopen(stream, "-", "wb"));
    require_bcf(_file && bcf_hdr_parse(_header.get(), header.data()) == 0 &&
                bcf_hdr_write(_file.get(), _header.get()) == 0);
  }

  void write(std::string& record) {
    kstring_t line{record.size(), record.size() + 1, record.data()};
    require_bcf(vcf_parse(&line, _header.get(), _record.get()) == 0 && _record->errcode == 0 &&
                bcf_write(_file.get(), _header.get(), _record.get()) == 0);
    pass_on();
  }

  void finish() {
    require_bcf(hts_close(_file.release()) == 0);
    pass_on();
  }

 private:
  struct MemoryFile {
    MemoryFile() = default;
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { close(number); }

    int number = memfd_create("bcf", MFD_CLOEXEC);
  };

  void pass_on() {
    const off_t size = lseek(_memory.number, 0, SEEK_CUR);
    if (size <= 0) return;
    std::string bytes(size, '\0');
    require_bcf(pread(_memory.number, bytes.data(), bytes.size(), 0) == size &&
                lseek(_memory.number, 0, SEEK_SET) == 0);
    _out << bytes;
  }

  std::ostream& _out;
  MemoryFile _memory;
  Owned<htsFile, hts_close> _file;
  Owned<bcf_hdr_t, bcf_hdr_destroy> _header{bcf_hdr_init("r")};
  Owned<bcf1_t, bcf_destroy> _record{bcf_init()};
};

VcfFile::VcfFile(std::ostream& out, bool is_bcf, const VcfHeader& header) : _out(out) {
  if (is_bcf) {
    _bcf = std::make_unique<BcfEncoder>(out, header_text(header));
  } else {
    out << header_text(header);
  }
}

VcfFile::~VcfFile() = default;

void VcfFile::write(std::string record) {
  if (_bcf) {
    _bcf->write(record);
  } else {
    _out << record << '\n';
  }
}

void VcfFile::finish() {
  if (_bcf) std::exchange(_bcf, nullptr)->finish();
}

void index_vcf(const std::filesystem::path& file, const std::vector<Contig>& contigs) {
  namespace fs = std::filesystem;
  const bool is_bcf = fold(file.extension().native()) == ".bcf";
  if (!is_bcf && file.extension() != ".gz") return;
  if (!is_bcf && fold(file.stem().extension().native()) == ".bcf") {
    throw InputError(cat(file.native(), " is compressed twice, since every BCF is compressed already. ",
                         "Unpack it with gunzip, and name the next one .bcf."));
  }
  prepare_htslib();
  const bool is_csi = is_bcf || needs_csi(contigs);
  const fs::path path = fs::absolute(file);
  const fs::path index = path.native() + (is_csi ? ".csi" : ".tbi");
  const fs::perms mode = fs::status(fs::exists(index) ? index : path).permissions();
  for (const char* ending : {".tbi", ".csi"}) {
    fs::remove(path.native() + ending);
  }
  const fs::path partial = path.parent_path() / cat('.', index.filename().native(), ".partial-", getpid());
  const int shift = is_csi ? csi_shift : 0;
  if ((is_bcf ? bcf_index_build2(path.c_str(), partial.c_str(), shift)
              : tbx_index_build2(path.c_str(), partial.c_str(), shift, &tbx_conf_vcf)) != 0) {
    fs::remove(partial);
    throw std::runtime_error(cat(file.native(), " is whole, but its index could not be written."));
  }
  fs::permissions(partial, mode);
  fs::rename(partial, index);
}

}  // namespace zoo::variant
