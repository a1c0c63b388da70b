#include "models/ops/workspace.h"

#include <ATen/ATen.h>

#include <bit>

namespace zoo::ops {
namespace {

/// Some small buffers grow with every step, so those get room to spare.
constexpr std::size_t roomy_below = std::size_t{1} << 16U;
constexpr std::size_t least_room = 256;

thread_local Workspace* workspace_in_use = nullptr;

}  // namespace

Workspace::Use::Use(Workspace& workspace) : _outer(std::exchange(workspace_in_use, &workspace)) {}

Workspace::Use::~Use() {
  workspace_in_use = _outer;
}

at::Tensor scratch(at::IntArrayRef shape, at::ScalarType type) {
  if (workspace_in_use == nullptr) return at::empty(shape, type);
  const auto count = static_cast<std::size_t>(c10::multiply_integers(shape));
  const auto room_in = [](const at::Tensor& buffer) { return buffer.storage().nbytes() / buffer.itemsize(); };
  const auto is_free = [&](const at::Tensor& buffer) {
    return buffer.scalar_type() == type && buffer.use_count() == 1 && buffer.storage().use_count() == 1;
  };
  const at::Tensor* best = nullptr;
  for (const at::Tensor& buffer : workspace_in_use->_buffers) {
    if (!is_free(buffer) || room_in(buffer) < count) continue;
    if (best == nullptr || room_in(buffer) < room_in(*best)) best = &buffer;
  }
  if (best == nullptr) {
    // This one will serve for the large ones that it outgrows.
    std::erase_if(workspace_in_use->_buffers, [&](const at::Tensor& buffer) {
      return is_free(buffer) && room_in(buffer) > 4 * roomy_below;
    });
    const std::size_t room = count < roomy_below ? 4 * std::bit_ceil(std::max(count, least_room)) : count;
    best = &workspace_in_use->_buffers.emplace_back(at::empty({static_cast<std::int64_t>(room)}, type));
  }
  best->unsafeGetTensorImpl()->set_sizes_contiguous(shape);
  return *best;
}

}  // namespace zoo::ops
