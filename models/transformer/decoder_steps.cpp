#include "models/transformer/decoder_steps.h"

#include <exception>

#include "models/transformer/device_decode_state.h"
#include "models/transformer/host_decode_state.h"
#include "zoo/turns.h"

namespace zoo::transformer {
namespace {

/// Of a prompt, in one pass. Each query lists its whole past, so more would take much memory.
constexpr std::size_t most_tokens_at_once = 32;

}  // namespace

DecoderSteps::DecoderSteps(const Decoder& decoder) {
  if (!DeviceDecodeState::suits(decoder)) {
    _state = std::make_shared<HostDecodeState>(decoder);
    return;
  }
  if (decoder.is_frozen()) _shelf = &decoder.idle_states();
  if (const auto idle = std::static_pointer_cast<DecodeState>(decoder.idle_states().take())) {
    dynamic_cast<DeviceDecodeState&>(*idle).restart();
    _state = idle;
  } else {
    _state = std::make_shared<DeviceDecodeState>(decoder);
  }
}

DecoderSteps::~DecoderSteps() {  // NOLINT(bugprone-exception-escape): only a map's node is allocated.
  if (_shelf != nullptr && std::uncaught_exceptions() == 0) _shelf->put(std::move(_state));
}

search::Step DecoderSteps::step(std::span<const search::Row> rows, bool with_attention) {
  give_way();
  using Wanted = DecodeState::Wanted;
  return _state->advance(rows, {}, with_attention ? Wanted::ScoresAndAttention : Wanted::Scores);
}

void DecoderSteps::prefill(std::span<const search::Row> rows, std::span<const search::Token> more) {
  give_way();
  const std::size_t count = std::min(more.size(), most_tokens_at_once - 1);
  _state->advance(rows, more.first(count), DecodeState::Wanted::Nothing);
  if (count < more.size()) prefill(search::continued(rows, more[count]), more.subspan(count + 1));
}

}  // namespace zoo::transformer
