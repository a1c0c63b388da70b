#pragma once

#include <filesystem>
#include <functional>

#include "zoo/task.h"

namespace zoo {

/// Each reads its tensor from the file when it is called.
using TensorReaders = std::map<std::string, std::function<at::Tensor()>>;

/// The tensors of a state_dict that torch.save wrote, in its present format or the one before 1.6. It runs no
/// code from the file, and throws an InputError if that holds anything else.
TensorReaders open_torch_file(const std::filesystem::path& path);

}  // namespace zoo
