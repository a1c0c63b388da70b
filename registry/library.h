#pragma once

#include <filesystem>

namespace zoo {

/// Loads a library for good, and gives the address of one of its functions; null if it has none of that name.
/// Throws an error that says why if it cannot be loaded.
void* load_function(const std::filesystem::path& file, const char* name);

}  // namespace zoo
