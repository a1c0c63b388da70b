#pragma once

#include "models/ops/packed_memory.h"
#include "models/ops/workspace.h"
#include "models/transformer/decode_state.h"

namespace zoo::transformer {

/// The CPU's, whose steps allocate no tensor but for the caches growing now and then. In plain libtorch it
/// also serves a GPU that cannot have a DeviceDecodeState.
class HostDecodeState : public DecodeState {
 public:
  explicit HostDecodeState(const Decoder& its_decoder);

  void add_memory(std::int64_t first, const Sequences& memory) override;

 private:
  search::Step run(const Queries& queries, Wanted wanted) override;
  void forget_memory(std::int64_t input) override;
  ops::AttentionOutput attend_to_past(std::size_t layer, const at::Tensor& queries,
                                      const at::Tensor& keys_values,
                                      const ops::AttentionOptions& options) override;
  ops::AttentionOutput attend_to_memory(std::size_t layer, const at::Tensor& queries,
                                        const ops::AttentionOptions& options) override;

  std::vector<ops::PackedMemory> _memories;  // By layer, as the caches.
  std::vector<at::Tensor> _caches;
  at::Tensor _places;                 // Undefined if the decoder has none.
  const Queries* _queries = nullptr;  // These two are of the pass under way.
  CacheRows _cached;
  ops::Workspace _workspace;
};

}  // namespace zoo::transformer
