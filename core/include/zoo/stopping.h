#pragma once

#include <functional>

namespace zoo {

/// For work that has no end of its own, such as listening. While the result lives, a first Ctrl-C or SIGTERM
/// does not end the command. The work calls it to learn of one, and then ends as at the end of its input.
std::function<bool()> catch_stop_signal();

}  // namespace zoo
