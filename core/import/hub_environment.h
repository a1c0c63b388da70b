#pragma once

#include <filesystem>
#include <string>

namespace zoo {

// The variables that Hugging Face's tools read, understood as they do.

/// Whether the first of these that is set is 1, true, yes or on.
bool is_switched_on(std::initializer_list<const char*> names);

/// Without a slash at its end.
std::string hub_endpoint();
std::filesystem::path hub_cache();
/// Empty if there is none, or none is to be sent.
std::string hub_token();
/// In seconds, from the variable of that name.
long hub_timeout(const char* name, long fallback);

}  // namespace zoo
