#include "core/io/atomic.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <optional>
#include <vector>

#include <sys/stat.h>
#include <sys/xattr.h>
#include "zoo/error.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {
namespace {

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path hidden_sibling(const fs::path& path, std::string_view suffix) {
  return folder_of(path) / cat('.', path.filename().native(), suffix);
}

constexpr std::size_t buffers_between_syncs = 32;

/// BGZF's members are at most 64 KB, packed or not.
constexpr std::size_t max_member_bytes = 0xFF00;

/// The empty member that marks a whole BGZF file. Every member's header starts as this one's.
constexpr std::string_view bgzf_end{
    "\x1F\x8B\x08\x04\0\0\0\0\0\xFF\x06\0BC\x02\0\x1B\0\x03\0\0\0\0\0\0\0\0\0", 28};

/// One gzip member, whose header gives its size as BGZF asks. Members in a row make a valid gzip file.
std::string gzip(std::string_view bytes) {
  constexpr std::size_t extra_field_bytes = 8;
  constexpr std::size_t size_offset = 16;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(3), &libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t room = libdeflate_gzip_compress_bound(compressor.get(), bytes.size());
  std::string packed(extra_field_bytes + room, '\0');
  packed.resize(extra_field_bytes + libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(),
                                                             &packed[extra_field_bytes], room));
  bgzf_end.copy(packed.data(), size_offset);
  packed[size_offset] = static_cast<char>((packed.size() - 1) & 0xFFU);
  packed[size_offset + 1] = static_cast<char>((packed.size() - 1) >> 8U);
  return packed;
}

}  // namespace

class AtomicFile::Impl : public std::streambuf {
 public:
  Impl(const fs::path& path, bool is_compressed) : _compress(is_compressed), _file(open(path)) {
    setp(_buffer.data(), _buffer.data() + _buffer.size());
    stream.exceptions(std::ios::badbit);
    if (!_target.empty()) inherit_permissions(_file, _target);
  }

  ~Impl() override {
    if (!_partial.empty()) unlink(_partial.c_str());
  }

  void make_private() const { fchmod(_file.descriptor(), S_IRUSR | S_IWUSR); }

  void skip_sync() { _syncs = false; }

  void commit() {
    write_buffer();
    if (_compress) _file.write(bgzf_end);
    if (_target.empty()) return;
    require_unread(_target);
    if (_syncs) _file.sync();
    if (_partial.empty()) {
      _partial = hidden_sibling(_target, cat(".partial-", getpid()));
      if (linkat(AT_FDCWD, _file.reopening_path().c_str(), AT_FDCWD, _partial.c_str(), AT_SYMLINK_FOLLOW) !=
          0) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + _target.native());
      }
    }
    fs::rename(_partial, _target);
    _partial.clear();
    if (_syncs) sync_folder(folder_of(_target));
  }

  std::ostream stream{this};

 protected:
  int_type overflow(int_type next) override {
    write_buffer();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  int sync() override {
    if (_target.empty()) write_buffer();
    return 0;
  }

 private:
  File open(const fs::path& path) {
    if (path == "-" || path == "/dev/stdout") return {dup(STDOUT_FILENO), "standard output"};
    if (fs::is_directory(path)) throw InputError(cat(path.native(), " is a folder. Name a file to write."));
    if (fs::exists(path) && !fs::is_regular_file(path)) return File::open(path, O_WRONLY);

    _target = fs::exists(path) ? fs::canonical(path) : path;
    if (fs::exists(path) && access(path.c_str(), W_OK) != 0) {
      throw InputError(cat("cannot write ", path.native(), ": the file is read-only."));
    }
    const fs::path folder = folder_of(_target);
    if (access(folder.c_str(), W_OK) != 0) {
      const char* reason = fs::exists(folder) ? " is not writable." : " does not exist.";
      throw InputError(cat("cannot write ", path.native(), ": the folder ", folder.native(), reason));
    }
    // A nameless file leaves nothing behind even after SIGKILL, but not every file system has them.
    if (const int nameless = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666); nameless >= 0) {
      return {nameless, path};
    }
    _partial = hidden_sibling(_target, cat(".partial-", getpid()));
    return File::open(_partial, O_WRONLY | O_CREAT | O_TRUNC);
  }

  void write_buffer() {
    const std::string_view bytes(pbase(), pptr());
    setp(_buffer.data(), _buffer.data() + _buffer.size());
    if (!_compress) _file.write(bytes);
    for (std::size_t at = 0; _compress && at < bytes.size(); at += max_member_bytes) {
      _file.write(gzip(bytes.substr(at, max_member_bytes)));
    }
    if (_syncs && !_target.empty() && ++_buffers_written % buffers_between_syncs == 0) _file.begin_sync();
  }

  std::vector<char> _buffer = std::vector<char>(std::size_t{256} << 10U);
  std::size_t _buffers_written = 0;
  bool _syncs = true;
  bool _compress;
  fs::path _target;  // Empty when writing directly.
  fs::path _partial;
  File _file;
};

AtomicFile::AtomicFile(const fs::path& path, bool is_compressed)
    : _impl(std::make_unique<Impl>(path, is_compressed)) {}

AtomicFile::~AtomicFile() = default;

std::ostream& AtomicFile::stream() {
  return _impl->stream;
}

void AtomicFile::make_private() {
  _impl->make_private();
}

void AtomicFile::skip_sync() {
  _impl->skip_sync();
}

void AtomicFile::commit() {
  _impl->commit();
}

void replace_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.stream() << bytes;
  file.commit();
}

void inherit_permissions(const File& file, const fs::path& old) {
  struct stat status{};
  if (stat(old.c_str(), &status) != 0) return;
  const int descriptor = file.descriptor();
  const bool keeps_group = fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                           fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  fchmod(descriptor, status.st_mode & (keeps_group ? ALLPERMS : S_IRWXU | S_IRWXO));

  constexpr const char* access_list = "system.posix_acl_access";
  std::array<char, 4096> entries{};
  const ssize_t size = getxattr(old.c_str(), access_list, entries.data(), entries.size());
  if (size > 0 && keeps_group) fsetxattr(descriptor, access_list, entries.data(), size, 0);
}

fs::path staging_folder(const fs::path& target) {
  return hidden_sibling(target, ".partial");
}

void publish_folder(const fs::path& target) {
  const fs::path staged = staging_folder(target);
  const File folder = File::open(staged, O_RDONLY | O_DIRECTORY);
  inherit_permissions(folder, target);
  folder.sync();
  if (!fs::exists(target)) {
    fs::rename(staged, target);
  } else if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) != 0) {
    const fs::path replaced = hidden_sibling(target, ".replaced");
    fs::rename(target, replaced);
    fs::rename(staged, target);
    fs::rename(replaced, staged);
  }
  sync_folder(folder_of(target));
}

void recover_folder(const fs::path& target) {
  const fs::path replaced = hidden_sibling(target, ".replaced");
  if (fs::exists(replaced)) fs::rename(replaced, fs::exists(target) ? staging_folder(target) : target);
}

}  // namespace zoo
