#pragma once

#include <filesystem>

#include "plugins/variant/pileup/image.h"

namespace zoo::variant {

/// A PNG with a band for each pileup, in which the channels stand side by side in grey.
void write_picture(const std::vector<Pileup>& pileups, const ImageFormat& format,
                   const std::filesystem::path& file);

}  // namespace zoo::variant
