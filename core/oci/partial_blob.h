#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "core/io/file_part.h"

namespace zoo::oci {

/// A file that a download adds to, after what an earlier one left. A second thread hashes it as it grows,
/// since that takes as long as receiving and writing together.
class PartialBlob {
 public:
  explicit PartialBlob(const fs::path& path);
  PartialBlob(const PartialBlob&) = delete;
  PartialBlob& operator=(const PartialBlob&) = delete;
  ~PartialBlob();

  std::uint64_t size() const { return _size; }
  void append(std::string_view bytes);
  /// Puts it on the disk, and returns its digest.
  std::string finish();

 private:
  enum class State : std::uint8_t { Growing, Whole, Abandoned };

  std::string follow();
  void announce(std::uint64_t size, State state);

  std::shared_ptr<const File> _file;
  std::mutex _mutex;
  std::condition_variable _changed;
  std::uint64_t _size;
  State _state = State::Growing;
  std::future<std::string> _digest;
};

}  // namespace zoo::oci
