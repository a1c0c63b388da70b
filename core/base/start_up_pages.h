#pragma once

namespace zoo {

/// Lets the libraries' code and constants leave resident memory; what is used again comes back from its file.
/// libtorch runs 50 MB of code as it loads, and most of it never again.
void release_start_up_pages();

}  // namespace zoo
