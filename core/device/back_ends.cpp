#include "core/device/back_ends.h"

#include <algorithm>

#include "zoo/error.h"

namespace zoo {
namespace {

std::vector<BackEndFile> offered_back_ends;

}  // namespace

BackEnd::~BackEnd() = default;

std::unique_ptr<Device> BackEnd::open_device(int /*index*/) {
  throw InputError("--device: that back end has no devices.");
}

std::unique_ptr<Collective> BackEnd::join() {
  throw std::logic_error("that back end cannot join a job");
}

void offer_back_ends(std::vector<BackEndFile> files) {
  offered_back_ends = std::move(files);
}

const BackEndFile* find_back_end(const std::string& name) {
  const auto found = std::ranges::find(offered_back_ends, name, &BackEndFile::name);
  return found == offered_back_ends.end() ? nullptr : &*found;
}

}  // namespace zoo
