#pragma once

// A command never replaces a file that it reads, under whatever name.

#include <filesystem>

namespace zoo {

/// Names a file that the command will write; "-" is standard output. The host declares `-o`, and a family
/// what it writes beside that, before it reads.
void declare_output(const std::filesystem::path& file);

/// Throws an InputError if the file is a declared output, and AtomicFile then refuses to replace it. The
/// SDK's readers call it. Call it for each file that a library opens for you.
void note_reading(const std::filesystem::path& file);

/// Throws that error again, in case a reader has taken it for a bad file and gone on.
void require_unread(const std::filesystem::path& output);

}  // namespace zoo
