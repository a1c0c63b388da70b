#pragma once

#include <ATen/ATen.h>

#include <cstdint>
#include <vector>

namespace zoo::ops {

/// Where each sequence lies among the rows of a tensor. Sequences are packed, so no work goes into padding.
class Ragged {
 public:
  struct Span {
    std::int64_t begin = 0;
    std::int64_t size = 0;
  };

  Ragged() = default;
  /// Sequences of these lengths, one after the other.
  explicit Ragged(const std::vector<std::int64_t>& lengths);
  explicit Ragged(const at::Tensor& lengths);

  void add(Span span);
  /// Adds a sequence behind the last.
  void append(std::int64_t size) {
    add({_spans.empty() ? 0 : _spans.back().begin + _spans.back().size, size});
  }

  const Span& operator[](std::size_t sequence) const { return _spans[sequence]; }
  auto begin() const { return _spans.begin(); }
  auto end() const { return _spans.end(); }
  std::size_t size() const { return _spans.size(); }
  std::int64_t longest() const { return _longest; }

  /// Each element's place in its sequence: [elements].
  at::Tensor positions() const;
  /// [sequences, longest]: each element's row, and -1 past a sequence's end.
  at::Tensor padded_rows() const;

  /// [elements, ...] to [sequences, longest, ...], with zeros past each end; and back.
  at::Tensor pad(const at::Tensor& packed) const;
  at::Tensor unpad(const at::Tensor& padded) const;
  std::vector<std::int64_t> lengths() const;

 private:
  std::vector<Span> _spans;
  std::int64_t _longest = 0;
};

}  // namespace zoo::ops
