#include <array>
#include <cstddef>

// SentencePiece and libtorch both export this name, the one for an object of 32 bytes and the other for an
// int that it never reads. Bound to the int, SentencePiece's constructor overwrites the flags behind it, and
// libtorch then aborts where it should throw. This library is searched before both, so they share this room.
// NOLINTNEXTLINE(readability-identifier-naming, *-internal-linkage, *-global-variables)
alignas(std::max_align_t) std::array<std::byte, 256> FLAGS_minloglevel{};
