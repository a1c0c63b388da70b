#pragma once

#include <torch/nn/module.h>

#include "plugins/tabular/onnx/value.h"
#include "plugins/tabular/schema.h"
#include "plugins/tabular/settings.h"

namespace zoo::tabular {

/// Of the vector that a hidden layer gets for a text.
inline constexpr std::int64_t text_width = 16;

/// Any kind of model, fitted to a schema. `features` is [rows, features].
class Network : public torch::nn::Module {
 public:
  struct Output {
    at::Tensor values;   ///< [members, rows, outputs]: logits, or standardised values.
    at::Tensor entropy;  ///< Only TabNet has one.
  };

  virtual Output forward(const at::Tensor& features) const = 0;
  /// Adds to an ONNX graph how evaluation computes those values. The schema must have no free text.
  virtual onnx::Value trace(const onnx::Value& features) const = 0;
};

}  // namespace zoo::tabular
