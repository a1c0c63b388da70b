#pragma once

#include <filesystem>

namespace zoo {

/// lib/zoo beside this library, which holds the engine, the built-in plugins and their companions.
const std::filesystem::path& private_folder();

/// This library's own file.
const std::filesystem::path& base_library();

}  // namespace zoo
