#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zoo/task.h"

namespace zoo {

/// Where tensors live and are computed. Private to the host, so that back ends can change it freely.
class Device {
 public:
  virtual ~Device() = default;

  virtual at::Device torch_device() const = 0;
  virtual std::string describe() const = 0;
  /// Restarts libtorch's random numbers on this device.
  virtual void seed(std::uint64_t value) const = 0;
  /// Moves a batch here from the CPU, where datasets make it.
  virtual Batch place(Batch batch) const = 0;
};

/// The processes that share a job. Every one of them makes the same calls in the same order.
class Collective {
 public:
  virtual ~Collective() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  /// Replaces `tensor` by its sum over all ranks.
  virtual void sum(const at::Tensor& tensor) const = 0;
  /// Every rank's bytes, in order of rank.
  virtual std::vector<std::string> gather(std::string bytes) const = 0;

  /// This rank's even share of a batch.
  std::span<const ExampleId> share_of(std::span<const ExampleId> batch) const {
    const std::size_t begin = batch.size() * rank() / size();
    return batch.subspan(begin, (batch.size() * (rank() + 1) / size()) - begin);
  }
};

const Device& device();

/// The collective of a process that works alone.
const Collective& lone_process();

}  // namespace zoo
