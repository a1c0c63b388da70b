#pragma once

#include <ATen/ops/tensor.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "zoo/task.h"

namespace zoo {

/// Sequences of tokens laid end to end, so that a batch has no padding.
class PackedTokens {
 public:
  void add(std::int64_t token) { _tokens.push_back(token); }
  void add(std::span<const std::int64_t> tokens) {
    _tokens.insert(_tokens.end(), tokens.begin(), tokens.end());
  }
  void end_sequence() { _lengths.push_back(size() - std::exchange(_ended, size())); }

  /// Of all sequences together.
  std::int64_t size() const { return std::ssize(_tokens); }

  /// As the tensor NAME, with NAME_lengths on the CPU.
  void store(const std::string& name, Batch& batch) const {
    batch.tensors[name] = at::tensor(_tokens);
    batch.on_cpu[name + "_lengths"] = at::tensor(_lengths);
  }

 private:
  std::vector<std::int64_t> _tokens;
  std::vector<std::int64_t> _lengths;
  std::int64_t _ended = 0;
};

/// What a decoder reads and should write under teacher forcing.
class PackedTargets {
 public:
  /// `tokens` has the end's too. `prompt` starts with the decoder's first token.
  void add(std::span<const std::int64_t> prompt, std::span<const std::int64_t> tokens) {
    _read.add(prompt);
    _read.add(tokens.first(tokens.size() - 1));
    _read.end_sequence();
    _written.add(prompt.subspan(1));
    _written.add(tokens);
    _written.end_sequence();
  }

  /// As "target_input" and "target".
  void store(Batch& batch) const {
    _read.store("target_input", batch);
    _written.store("target", batch);
  }

 private:
  PackedTokens _read;
  PackedTokens _written;
};

}  // namespace zoo
