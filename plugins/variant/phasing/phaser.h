#pragma once

#include <memory>
#include <span>

#include "plugins/variant/calls/call.h"
#include "plugins/variant/phasing/fragment.h"
#include "zoo/predictor.h"

namespace zoo::variant {

/// What the reads say of the heterozygous calls among these, which are in order.
Fragments link_calls(std::span<const Call> calls, std::span<const Read> reads, const Bases& reference);

/// With `call.phase`, a writer that phases WindowCalls on their way to `output`. Otherwise `output` itself.
std::unique_ptr<ResultWriter> with_phasing(std::unique_ptr<ResultWriter> output, const Settings& settings);

/// Throws an InputError with this reason if a flag asks for `call.phase`.
void refuse_phasing(const Settings& settings, const char* reason);

}  // namespace zoo::variant
