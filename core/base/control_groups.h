#pragma once

// What a container or a scheduler allows this process, under either version of control groups. Limits nest,
// so each is the least of the group's and of those above it. `root` is where /proc and /sys are found.

#include <filesystem>
#include <optional>
#include <string_view>

namespace zoo {

/// The number behind `label` in a file of "label number" lines, or the file's first word without a label.
std::optional<std::size_t> read_figure(const std::filesystem::path& path, std::string_view label = {});

/// In bytes. What can be reclaimed counts as free.
std::size_t memory_left_by_groups(const std::filesystem::path& root = "/");

/// How many processors the quota can keep busy, rounded up.
int cpus_allowed_by_groups(const std::filesystem::path& root = "/");

}  // namespace zoo
