#include "plugins/asr/audio/byte_range.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <memory>
#include <system_error>
#include <vector>

#include "zoo/error.h"
#include "zoo/spool.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

[[noreturn]] void throw_unreadable(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  throw InputError(cat(name, " cannot be read: ", reason, '.'));
}

ByteRange spool_pipe(int descriptor, const std::string& name) {
  const auto spool = std::make_shared<Spool>();
  std::vector<char> buffer(std::size_t{64} << 10U);
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) {
    if (count < 0) throw_unreadable(name);
    spool->append(std::span(buffer).first(count));
  }
  const auto read_at = [spool](std::int64_t offset, std::span<char> bytes) {
    spool->read(offset, bytes);
    return true;
  };
  return {read_at, static_cast<std::int64_t>(spool->bytes())};
}

}  // namespace

ByteRange open_bytes(const std::filesystem::path& file, const std::string& name) {
  // Opening /dev/stdin anew fails when standard input is a socket or belongs to another user.
  const int opened = file == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) throw_unreadable(name);
  const std::shared_ptr<void> closer(nullptr, [opened](void*) { close(opened); });
  struct stat status{};
  if (fstat(opened, &status) != 0) throw_unreadable(name);
  if (!S_ISREG(status.st_mode)) return spool_pipe(opened, name);
  const auto read_at = [opened, closer](std::int64_t offset, std::span<char> bytes) {
    return pread(opened, bytes.data(), bytes.size(), offset) == std::ssize(bytes);
  };
  return {read_at, status.st_size};
}

}  // namespace zoo::asr
