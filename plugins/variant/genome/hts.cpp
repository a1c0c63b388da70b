#include "plugins/variant/genome/hts.h"

#include <htslib/hts_log.h>
#include <cstdlib>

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

}  // namespace zoo::variant
