#pragma once

#include <torch/nn/module.h>

#include <vector>

#include "models/tables/embedder.h"

namespace zoo::tables {

/// TabM-mini (Gorishniy, Kotelnikov and Babenko, 2025): many MLPs in one. They share every hidden layer, and
/// each has its own scales for the inputs and its own head.
class TabM : public torch::nn::Module {
 public:
  struct Config {
    std::int64_t members = 8;
    std::int64_t layers = 3;
    std::int64_t width = 256;
    double dropout = 0;
  };

  struct Affine {
    at::Tensor weight;
    at::Tensor bias;
  };

  /// `columns` tells which of the table's columns each feature comes from. A column's scales start alike.
  TabM(const Config& config, const std::vector<Feature>& features, const std::vector<std::int64_t>& columns,
       std::int64_t outputs);

  /// [rows, features], with a category as its code, to [rows, inputs].
  at::Tensor embed(const at::Tensor& features) const { return _lookup(features, _embeddings); }
  /// [rows, inputs] to [members, rows, outputs].
  at::Tensor operator()(const at::Tensor& inputs) const;

  /// The column of each input.
  const std::vector<std::int64_t>& input_columns() const { return _input_columns; }
  /// One per feature; undefined for a number.
  const std::vector<at::Tensor>& embeddings() const { return _embeddings; }
  const at::Tensor& scales() const { return _scales; }
  const std::vector<Affine>& layers() const { return _layers; }
  const Affine& heads() const { return _heads; }

 private:
  Affine add_affine(const std::string& name, at::IntArrayRef weight, at::IntArrayRef bias,
                    std::int64_t inputs);

  double _dropout;
  std::vector<std::int64_t> _input_columns;
  std::vector<at::Tensor> _embeddings;
  Lookup _lookup;
  at::Tensor _scales;  // [members, 1, inputs]
  std::vector<Affine> _layers;
  Affine _heads;  // [members, width, outputs] and [members, 1, outputs]
};

}  // namespace zoo::tables
