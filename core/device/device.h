#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/session.h"
#include "core/device/ranks.h"
#include "zoo/device.h"
#include "zoo/kernels.h"
#include "zoo/task.h"

namespace zoo {

/// Of tensors, in bytes.
struct DeviceMemory {
  std::size_t live = 0;
  std::size_t peak = 0;  ///< Since the last `limit_memory`.
  std::size_t limit = 0;
  std::size_t least_step = 1;  ///< Limits that are closer than this may come to the same, for its blocks.
};

/// Where tensors live and are computed. Private to the host, so that back ends can change it freely. The
/// defaults suit a device that has done each piece of work when the call returns.
class Device {
 public:
  virtual ~Device();

  virtual at::Device torch_device() const = 0;
  virtual std::string describe() const = 0;
  /// For the progress line: "GPU 93%, 4.1 GB". May be empty.
  virtual std::string status() const { return ""; }

  /// Restarts libtorch's random numbers, here and in the session's generator.
  virtual void seed(std::uint64_t value) const;
  /// Calling the result puts this device's random numbers back to where they are now.
  virtual std::function<void()> mark_random_numbers() const;

  /// Moves a batch here from the CPU, where datasets make it. Any thread may call it.
  virtual Batch place(Batch batch) const;
  /// See `to_device`.
  virtual at::Tensor upload(const at::Tensor& tensor) const;
  /// Queues a copy to the CPU. Calling the result waits for that alone, and not for what was queued later.
  virtual std::function<at::Tensor()> download(const at::Tensor& tensor) const;

  /// Notes what `work` launches, without computing it, and returns what launches that on the same memory; or
  /// nothing if it cannot be done. One recorder's graphs share the memory of what they do not return.
  using Recorder = std::function<std::function<void()>(const std::function<void()>& work)>;
  /// Empty if the device has no graphs.
  virtual Recorder recorder() const { return {}; }

  /// Runs `work`, and counts the times that the host has to wait for the device.
  virtual int waits_in(const std::function<void()>& work) const;

  /// See `kernels_of`.
  virtual const BackEndKernels* kernels() const { return nullptr; }

  /// Nothing if its tensors count against `--memory`.
  virtual std::optional<DeviceMemory> memory() const { return std::nullopt; }
  /// Beyond this, allocating throws c10::OutOfMemoryError.
  virtual void limit_memory(std::size_t /*bytes*/) const {}

  /// The same ranks, able to reduce this device's tensors; null if `hosts` can do that. `hosts` outlives it.
  virtual std::unique_ptr<Collective> connect(const Collective& /*hosts*/) const { return nullptr; }
};

/// That of the session's Placement.
const Device& device();

/// How often this thread has called `to_device` for a copy from the host, which no graph can hold.
std::int64_t uploads_by_this_thread();

/// The accelerator of that number. The first to ask opens it, for good.
const Device& open_accelerator(int index, const std::function<std::unique_ptr<Device>()>& open);

/// While it lives, this thread computes in `precision()` where that is safe. It is for forward passes alone.
class PrecisionScope {
 public:
  PrecisionScope();
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;
  ~PrecisionScope();

 private:
  bool _is_outermost;
};

}  // namespace zoo
