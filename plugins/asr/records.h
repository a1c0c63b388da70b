#pragma once

#include "plugins/asr/corpus.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/spelling.h"
#include "zoo/record_cache.h"
#include "zoo/task.h"

namespace zoo::asr {

/// The low bits of a record's tag count its tokens with the end, or are 0 if it has no loss. The others hold
/// its speaker.
constexpr std::uint32_t token_bits = 16;

/// Records and batches hold -1 for what a clip leaves open.
template <typename Value, typename Stored>
std::optional<Value> unless_negative(Stored stored) {
  return stored < 0 ? std::nullopt : std::optional(static_cast<Value>(stored));
}

struct CachedUtterance {
  std::string to_record() const;
  static CachedUtterance from_record(std::string_view record);

  bool has_loss() const { return frames.numel() > 0; }
  std::uint64_t hash_of_frames() const;

  at::Tensor frames = at::empty({0, 0});  ///< None if it is too long to be heard at once, or unreadable.
  std::vector<Token> tokens;              ///< Without the end.
  std::string id;
  std::string text;
  Clip clip;
  double seconds = 0;  ///< 0 if there is nothing to hear.
};

/// Computes features. Training leaves out what it cannot learn from, and evaluation only what has no
/// transcript.
void encode_utterances(const std::string& name, std::span<const Utterance> utterances, Purpose purpose,
                       const ModelSettings& settings, const Frontend& frontend, const Spelling& spelling,
                       const RecordCache::Add& add);

}  // namespace zoo::asr
