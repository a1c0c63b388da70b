#pragma once

#include "core/device/back_ends.h"
#include "core/device/workload.h"
#include "zoo/settings.h"

namespace zoo {

/// What `--device` and `--precision` come to on this machine.
struct DeviceChoice {
  BackEnd* back_end = nullptr;  ///< Null for the CPU.
  int index = 0;
  Precision precision = Precision::Fp32;
};

/// Loads the back end that is needed. Throws an InputError that says why if the flags cannot be honoured.
DeviceChoice choose_device(const Settings& settings, const Workload& workload = {});

/// Whether the flags hold on any device, so that there is nothing to refuse and no GPU to ask for yet.
bool leaves_device_open(const Settings& settings);

/// For `zoo doctor`: each GPU and whether it can be used, or why there is none.
std::string describe_gpus();

}  // namespace zoo
