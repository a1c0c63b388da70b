#pragma once

#include <cstddef>
#include <memory>

#include "zoo/predictor.h"

namespace zoo::asr {

/// The host reads many batches ahead to sort them by length, which for windows of 30 s is hours of samples.
/// This has it predict as soon as it holds whole batches with some minutes between them, so that memory does
/// not grow with a recording's length.
///
/// The predictor wraps the reader of files in it, with the `batch_size` that `plan_batches` was given.
std::unique_ptr<ItemReader> with_little_read_ahead(std::unique_ptr<ItemReader> excerpts,
                                                   std::size_t batch_size);

}  // namespace zoo::asr
