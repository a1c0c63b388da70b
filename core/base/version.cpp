#include "core/base/version.h"

namespace zoo {

const char* version() {
  return ZOO_VERSION;
}

}  // namespace zoo
