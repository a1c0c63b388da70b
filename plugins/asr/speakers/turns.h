#pragma once

#include <span>
#include <vector>

#include "plugins/asr/transcript.h"

namespace zoo::asr {

/// Appends it, or lengthens the last turn if its speaker only drew breath.
void add_turn(std::vector<Turn>& turns, const Turn& turn);

/// The phrase with its speaker, or a piece of it for each if its words are timed. `turns` are in order, and
/// the phrase's times count from `origin`. All tokens stay with the first piece.
std::vector<Phrase> part_by_speaker(Phrase phrase, double origin, std::span<const Turn> turns);

}  // namespace zoo::asr
