#include "core/train/graph_capture.h"

#include "core/base/console.h"
#include "core/device/device.h"

namespace zoo {
namespace {

constexpr int sightings_before_recording = 3;

}  // namespace

void GraphCapture::run(const Batch& batch, std::vector<double> constants,
                       const std::function<void(const Batch&)>& pass) {
  std::vector<double> key = std::move(constants);
  for (const auto& [name, tensor] : batch.tensors) {
    key.insert(key.end(), tensor.sizes().begin(), tensor.sizes().end());
  }

  if (_replay && key == _key) {
    for (const auto& [name, tensor] : batch.tensors) _recorded.tensors.at(name).copy_(tensor);
    _replay();
    return;
  }
  if (_times_seen < sightings_before_recording && batch.on_cpu.empty()) {
    _times_seen = key == _key ? _times_seen + 1 : 1;
    _key = std::move(key);
    if (_times_seen == sightings_before_recording) {
      _recorded = batch;
      _replay = device().record([&] { pass(_recorded); });
      log_to_file(Severity::Info, _replay
                                      ? "The pass is recorded, and is replayed from here on."
                                      : "The pass cannot be recorded, so each operator is launched alone.");
      return;
    }
  }
  pass(batch);
}

}  // namespace zoo
