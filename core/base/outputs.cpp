#include "zoo/outputs.h"

#include <sys/stat.h>

#include <map>
#include <mutex>
#include <optional>

#include "core/base/format.h"
#include "core/base/session.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identify(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

/// The declared outputs that already exist.
class Outputs {
 public:
  void declare(const std::filesystem::path& file) {
    const std::scoped_lock lock(_mutex);
    const bool is_standard = file == "-";
    if (const auto identity = identify(is_standard ? "/dev/stdout" : file)) {
      _outputs[*identity].name = is_standard ? "standard output" : "-o " + printable(file.native());
    }
  }

  void check(const std::filesystem::path& file, bool is_read) {
    const std::scoped_lock lock(_mutex);
    const std::optional<FileIdentity> identity = _outputs.empty() ? std::nullopt : identify(file);
    const auto found = identity ? _outputs.find(*identity) : _outputs.end();
    if (found == _outputs.end()) return;
    Output& output = found->second;
    if (is_read) output.read_as = printable(file.native());
    if (output.read_as.empty()) return;
    throw InputError(cat(output.name, " would replace the input ", output.read_as,
                         ", which this command reads. Choose another name."));
  }

 private:
  struct Output {
    std::string name;
    std::string read_as;
  };

  std::mutex _mutex;
  std::map<FileIdentity, Output> _outputs;
};

Outputs& outputs() {
  return Session::current().local<Outputs>();
}

}  // namespace

void declare_output(const std::filesystem::path& file) {
  outputs().declare(file);
}

void note_reading(const std::filesystem::path& file) {
  outputs().check(file, /*is_read=*/true);
}

void require_unread(const std::filesystem::path& output) {
  outputs().check(output, /*is_read=*/false);
}

}  // namespace zoo
