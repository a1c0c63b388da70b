#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/progress_display.h"

namespace zoo::oci {

/// What a push or a pull came to.
struct Traffic {
  std::string digest;
  std::vector<std::string> moved;  ///< The files that the other side lacked.
  std::vector<std::string> kept;
  std::uint64_t bytes = 0;  ///< Those of files that crossed the network.
};

/// Shows how far one file has come, and counts its bytes.
class FileProgress {
 public:
  FileProgress(Traffic& traffic, std::string file, std::uint64_t done, std::uint64_t bytes)
      : _traffic(traffic),
        _file(std::move(file)),
        _done(done),
        _bytes(bytes),
        _display(share(), ProgressDisplay::Unit::Bytes) {}

  void add(std::size_t bytes) {
    _done += bytes;
    _traffic.bytes += bytes;
    if (_display.add(bytes)) _display.show(_file, share());
  }

 private:
  double share() const {
    return _done < _bytes ? static_cast<double>(_done) / static_cast<double>(_bytes) : 1;
  }

  Traffic& _traffic;
  std::string _file;
  std::uint64_t _done;
  std::uint64_t _bytes;
  ProgressDisplay _display;
};

}  // namespace zoo::oci
