#include "tools/zoo/engine.h"
namespace zoo::cli {
int run_add(const Arguments&, api::Runtime&) {
  return 1;
}
int run_remove(const Arguments&, api::Runtime&) {
  return 1;
}
int run_pack(const Arguments&, api::Runtime&) {
  return 1;
}
int run_push(const Arguments&, api::Runtime&) {
  return 1;
}
int run_pull(const Arguments&, api::Runtime&) {
  return 1;
}
}  // namespace zoo::cli
