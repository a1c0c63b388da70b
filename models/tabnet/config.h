#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace zoo::tabnet {

enum class Mask : std::uint8_t { Sparsemax, Entmax };

/// The encoder's architecture. The defaults are pytorch-tabnet's.
struct Config {
  std::size_t n_d = 8;
  std::size_t n_a = 8;
  std::size_t n_steps = 3;
  std::size_t n_shared = 2;
  std::size_t n_independent = 2;
  std::size_t virtual_batch_size = 128;
  float gamma = 1.3F;
  float momentum = 0.02F;
  Mask mask = Mask::Sparsemax;

  std::size_t hidden() const { return n_d + n_a; }
  std::size_t layers() const { return n_shared + n_independent; }
};

/// Which embedded columns each attention logit selects.
struct Groups {
  std::vector<std::int32_t> starts{0};  ///< [groups + 1], into `columns` and `shares`.
  std::vector<std::int32_t> columns;    ///< Each column once.
  std::vector<float> shares;            ///< What the group's mask is multiplied by for that column.

  std::size_t size() const { return starts.size() - 1; }
};

inline constexpr float norm_epsilon = 1e-5F;
inline constexpr float entropy_epsilon = 1e-15F;
inline constexpr float input_momentum = 0.01F;

/// The first row of each ghost batch, and then `rows`. They are as torch.chunk cuts them, but for a last one
/// of a single row, which has no variance and joins its neighbour.
std::vector<std::size_t> ghost_bounds(std::size_t rows, std::size_t virtual_batch_size);

}  // namespace zoo::tabnet
