#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "zoo/stamp.h"

namespace zoo {

/// A plugin that supplies a kind of device, or of job, in place of models.
class BackEnd {
 public:
  virtual ~BackEnd();

  /// The defaults refuse.
  virtual std::unique_ptr<Device> open_device(int index);
  virtual std::unique_ptr<Collective> join();
};

/// A back end as its stamp describes it. None of its code has run.
struct BackEndFile {
  std::string name;
  std::string version;             ///< Of what it was built with: "13.0" for CUDA.
  std::function<BackEnd&()> load;  ///< Throws an error that says why it cannot be loaded.
};

/// Of two with one name, the earlier wins.
void offer_back_ends(std::vector<BackEndFile> files);

/// Null if there is none.
const BackEndFile* find_back_end(const std::string& name);

}  // namespace zoo

/// Stamps the library as the back end `Class`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ZOO_BACK_END(back_end_name, back_end_version, Class)                       \
  ZOO_STAMP(.name = back_end_name, .version = back_end_version, .is_back_end = 1); \
  extern "C" [[gnu::visibility("default")]] zoo::BackEnd* zoo_plugin_back_end() {  \
    static auto* const instance = new Class;                                       \
    return instance;                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
