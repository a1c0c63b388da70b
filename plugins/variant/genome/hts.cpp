#include "plugins/variant/genome/hts.h"

#include <htslib/hts_log.h>
#include <cstdlib>

#include "zoo/outputs.h"

namespace zoo::variant {

void prepare_htslib() {
  [[maybe_unused]] static const bool is_done = [] {
    hts_set_log_level(HTS_LOG_OFF);
    // Unset, these mean a public server. Nothing can lie below /dev/null.
    setenv("REF_PATH", "/dev/null/%s", /*replace=*/1);
    setenv("REF_CACHE", "/dev/null/%s", /*replace=*/1);
    return true;
  }();
}

bool needs_csi(std::span<const Contig> contigs) {
  return std::ranges::any_of(contigs,
                             [](const Contig& contig) { return contig.length >= Position{1} << 29U; });
}

void note_indexed(const std::filesystem::path& file) {
  note_reading(file);
  for (const char* ending : {".bai", ".crai", ".csi", ".fai", ".gzi", ".tbi"}) {
    note_reading(file.native() + ending);
    note_reading(std::filesystem::path(file).replace_extension(ending));
  }
}

}  // namespace zoo::variant
