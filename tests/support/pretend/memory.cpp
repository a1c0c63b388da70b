#include "tests/support/pretend/memory.h"

#include <ATen/ATen.h>

#include <map>
#include <mutex>

#include "tests/support/pretend/tape.h"

namespace zoo::testing {
namespace {

std::mutex blocks_mutex;
auto& blocks = *new std::map<void*, std::shared_ptr<Block>>;  // Tensors outlive static objects.

void release_block(void* context) {
  const std::scoped_lock lock(blocks_mutex);
  const std::shared_ptr<Block> block = std::move(blocks.extract(context).mapped());
  PretendMemory::get().live -= block->size();
  if (block.use_count() > 1) std::ranges::fill(*block, poison);
}

}  // namespace

PretendMemory& PretendMemory::get() {
  static auto* const memory = new PretendMemory;
  return *memory;
}

c10::DataPtr PretendMemory::allocate(std::size_t bytes) {
  TORCH_CHECK_WITH(OutOfMemoryError, live + bytes <= limit, "the pretend device is full");
  peak = std::max<std::size_t>(peak, live += bytes);
  // Recording runs operators for their shapes, and zero is a safe index.
  Tape* tape = Tape::current();
  const auto block = std::make_shared<Block>(bytes, tape != nullptr ? std::byte{0} : poison);
  if (tape != nullptr) tape->keep(block);
  const std::scoped_lock lock(blocks_mutex);
  blocks[block.get()] = block;
  return {block->data(), block.get(), release_block, pretend};
}

std::vector<std::shared_ptr<Block>> PretendMemory::live_blocks() {
  const std::scoped_lock lock(blocks_mutex);
  std::vector<std::shared_ptr<Block>> all;
  all.reserve(blocks.size());
  for (const auto& [context, block] : blocks) all.push_back(block);
  return all;
}

at::Tensor as_cpu(const at::Tensor& tensor) {
  return !tensor.defined() || tensor.is_cpu()
             ? tensor
             : at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(),
                             tensor.options().device(at::kCPU));
}

}  // namespace zoo::testing
