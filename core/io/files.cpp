#include "core/io/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/file.h>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "core/base/environment.h"
#include "core/base/format.h"
#include "zoo/error.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {
namespace {

[[noreturn]] void throw_errno(std::string_view action, std::string_view name) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), cat("cannot ", action, ' ', name));
}

}  // namespace

File File::open_for_reading(const fs::path& path, const std::string& name) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw InputError(cat(name, " is a folder, and a file is needed here."));
  }
  note_reading(path);
  // Opening /dev/stdin anew fails when standard input is a socket or belongs to another user.
  const int descriptor = path == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(cat("cannot read ", name, ": ", reason));
  }
  return {descriptor, name};
}

File File::open(const fs::path& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_errno("open", path.native());
  return {descriptor, path};
}

File File::temporary(const fs::path& folder) {
  make_private_folder(folder);
  std::string path = folder / "tmp-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw_errno("write in", folder.native());
  unlink(path.c_str());
  return {descriptor, cat("a temporary file in ", folder.native(), " (--cache-dir)")};
}

File File::in_memory(std::string name) {
  const int descriptor = memfd_create("zoo", MFD_CLOEXEC);
  if (descriptor < 0) throw_errno("hold", name);
  return {descriptor, std::move(name)};
}

File::File(File&& other) noexcept
    : _descriptor(std::exchange(other._descriptor, -1)), _name(std::move(other._name)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(_descriptor, other._descriptor);
  _name.swap(other._name);
  return *this;
}

File::~File() {
  if (_descriptor >= 0) close(_descriptor);
}

std::size_t File::read(std::span<char> buffer) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(_descriptor, buffer.data(), buffer.size()));
  if (count < 0) throw_errno("read", _name);
  return count;
}

void File::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(_descriptor, buffer.data(), buffer.size(), offset));
    if (count < 0) throw_errno("read", _name);
    if (count == 0) throw InputError(cat(_name, " ends too early: it is cut short or damaged."));
    buffer = buffer.subspan(count);
    offset += count;
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(_descriptor, bytes.data(), bytes.size()));
    if (count < 0) throw_errno("write", _name);
    bytes.remove_prefix(count);
  }
}

void File::sync() const {
  if (fsync(_descriptor) != 0 && errno != EINVAL) throw_errno("write", _name);
}

void File::begin_sync() const {
  sync_file_range(_descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);  // Only a hint; `sync` reports failures.
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(_descriptor, &status) != 0) throw_errno("read", _name);
  return status.st_size;
}

fs::path File::reopening_path() const {
  return cat("/proc/self/fd/", _descriptor);
}

std::string_view as_chars(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string read_file(const fs::path& path) {
  const File file = File::open_for_reading(path);
  std::string bytes(file.size(), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

File wait_for_lock(const fs::path& path, Sharing sharing) {
  fs::create_directories(path.parent_path());
  File file = File::open(path, O_RDWR | O_CREAT);
  // Some cluster file systems have no locks, and must do without.
  TEMP_FAILURE_RETRY(flock(file.descriptor(), sharing == Sharing::Shared ? LOCK_SH : LOCK_EX));
  return file;
}

void sync_folder(const fs::path& folder) {
  File::open(folder, O_RDONLY | O_DIRECTORY).sync();
}

void make_private_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  const fs::path whole = fs::absolute(folder).lexically_normal();
  fs::create_directories((whole.has_filename() ? whole : whole.parent_path()).parent_path());
  if (mkdir(whole.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno("create", folder.native());
}

void require_space(const fs::path& folder, std::uint64_t bytes) {
  make_private_folder(folder);
  const std::uintmax_t available = fs::space(folder).available;
  if (available >= bytes) return;
  throw std::system_error(ENOSPC, std::generic_category(),
                          cat(folder.native(), " has ", format_bytes(static_cast<double>(available)),
                              " free and needs ", format_bytes(static_cast<double>(bytes))));
}

fs::path xdg_folder(const char* variable, const char* fallback) {
  // A relative value is ignored, as the XDG specification asks.
  if (const char* folder = std::getenv(variable); folder != nullptr && *folder == '/') return folder;
  const char* home = std::getenv("HOME");
  return fs::path(home != nullptr && *home == '/' ? home : "/nonexistent") / fallback;
}

fs::path default_cache_dir() {
  const std::string folder = environment({"ZOO_CACHE_DIR"});
  return folder.empty() ? xdg_folder("XDG_CACHE_HOME", ".cache") / "zoo" : fs::path(folder);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string path = fs::absolute(parent) / "tmp-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw_errno("write in", parent.native());
  _path = path;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(_path, ignored);
}

}  // namespace zoo
