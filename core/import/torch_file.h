#pragma once

#include <filesystem>

#include "zoo/task.h"

namespace zoo {

/// The tensors of a state_dict that torch.save wrote, in its present format or the one before 1.6. It runs no
/// code from the file, and throws an InputError if that holds anything else.
NamedTensors read_torch_file(const std::filesystem::path& path);

}  // namespace zoo
