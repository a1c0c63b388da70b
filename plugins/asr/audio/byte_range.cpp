#include "plugins/asr/audio/byte_range.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <system_error>
#include <utility>

#include "zoo/error.h"
#include "zoo/spool.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr std::int64_t pipe_step_bytes = 64 << 10;

[[noreturn]] void throw_unreadable(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  throw InputError(cat(name, " cannot be read: ", reason, '.'));
}

}  // namespace

ByteRange Pipe::ahead(std::int64_t count) {
  if (std::ssize(_buffer) - _start < count) _buffer.erase(0, std::exchange(_start, 0));
  while (std::ssize(_buffer) - _start < count && !_has_ended) {
    const std::size_t before = _buffer.size();
    _buffer.resize(before + pipe_step_bytes);
    const ssize_t got = TEMP_FAILURE_RETRY(read(*_descriptor, &_buffer[before], pipe_step_bytes));
    _buffer.resize(before + std::max<ssize_t>(got, 0));
    if (got < 0) throw_unreadable(_name);
    _has_ended = got == 0;
  }
  return ByteRange(std::string_view(_buffer).substr(_start, count));
}

void Pipe::pass(std::int64_t count) {
  while (const std::int64_t step = ahead(std::min(count, pipe_step_bytes)).size()) {
    _start += step;
    count -= step;
  }
}

ByteRange Pipe::spool() {
  const auto spool = std::make_shared<Spool>();
  while (const std::int64_t step = ahead(pipe_step_bytes).size()) {
    spool->append(std::span(_buffer).subspan(_start, step));
    _start += step;
  }
  const auto read_at = [spool](std::int64_t offset, std::span<char> bytes) {
    spool->read(offset, bytes);
    return true;
  };
  return {read_at, static_cast<std::int64_t>(spool->bytes())};
}

std::variant<ByteRange, Pipe> open_bytes(const std::filesystem::path& file, const std::string& name) {
  // Opening /dev/stdin anew fails when standard input is a socket or belongs to another user.
  const int opened = file == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) throw_unreadable(name);
  const std::shared_ptr<const int> descriptor(new int(opened), [](const int* own) {
    close(*own);
    delete own;
  });
  struct stat status{};
  if (fstat(opened, &status) != 0) throw_unreadable(name);
  if (!S_ISREG(status.st_mode)) return Pipe(descriptor, name);
  const auto read_at = [descriptor](std::int64_t offset, std::span<char> bytes) {
    return pread(*descriptor, bytes.data(), bytes.size(), offset) == std::ssize(bytes);
  };
  return ByteRange(read_at, status.st_size);
}

}  // namespace zoo::asr
