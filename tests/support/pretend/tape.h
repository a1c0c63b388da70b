#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tests/support/pretend/memory.h"

namespace zoo::testing {

/// A graph of the pretend device. As CUDA's, it computes nothing while it is recorded, and knows only
/// addresses and the numbers that the host passed then.
class Tape {
 public:
  /// See Device::Recorder.
  static std::function<void()> record(const std::function<void()>& work);

  /// Null unless this thread's launches are being recorded.
  static Tape* current();

  void add(std::function<void()> launch) { _launches.push_back(std::move(launch)); }
  void keep(std::shared_ptr<Block> block) { _own.push_back(std::move(block)); }

 private:
  std::vector<std::function<void()>> _launches;
  std::vector<std::shared_ptr<Block>> _others = PretendMemory::live_blocks();
  std::vector<std::shared_ptr<Block>> _own;
};

}  // namespace zoo::testing
