#pragma once

// What lets a large network start quickly, predict in little memory, and be fine-tuned cheaply. Using it is
// optional.

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace zoo {

/// A parameter's first values, from `draw`; or a stand-in without memory if saved ones are about to replace
/// it.
at::Tensor initial_weight(at::IntArrayRef shape, const std::function<at::Tensor()>& draw);

/// Runs `pack`, which makes a copy that serves in place of this weight. If the weight is mapped from a file,
/// its pages then leave memory until they are read again.
void replace_weight(const at::Tensor& weight, const std::function<void()>& pack);

/// Copies rows of a contiguous float32 matrix on the CPU. If it is mapped from a file they are read from
/// there, so that its pages never enter memory.
void read_rows(const at::Tensor& weight, std::int64_t first, std::int64_t count, float* out);

/// Whether `--precision int8` asks for quantised weights. See FamilySpec::has_int8.
bool wants_int8();

/// Whether `--precision bf16` is on and the device is the CPU, where tensors stay float32 and only the
/// operands of `ops::linear` and its like are rounded. See FamilySpec::has_cpu_bf16.
bool wants_cpu_bf16();

/// Adds scale * up x down to some rows of a matrix (Hu et al., "LoRA", 2021).
struct LowRankAdapter {
  at::Tensor down;  ///< [rank, inputs]
  at::Tensor up;    ///< [rows, rank]
  std::int64_t first_row = 0;
  double scale = 1;
};

/// A second base for a module that multiplies by a matrix, by which `trainer.lora` finds it. The host gives
/// it adapters for training alone, and merges them into the weight when it loads a model to predict.
class AdaptableLayer {
 public:
  virtual ~AdaptableLayer();

  at::Tensor weight;  ///< [outputs, inputs]. It is adapted only if the module registers it, as "weight".
  /// If it is several matrices of one size in one, their names. Each gets an adapter of its own.
  std::vector<std::string> parts;
  bool is_in_block = false;  ///< Such as attention. Those are the layers that are adapted by default.
  std::vector<LowRankAdapter> adapters;  ///< The module must compute as if they were merged.
};

}  // namespace zoo
