#pragma once

#include <ATen/ATen.h>

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace zoo::ops {

/// Where each sequence lies among the rows of a tensor. Sequences are packed, so no work goes into padding.
/// Copies share the index tensors that any of them has made, so they belong to one thread.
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
  /// Dense sequences of which the host knows only that none exceeds `longest`, so that a graph can serve
  /// others. They have no spans, and no other indices than these two. See `packs_attention`.
  static Ragged on_device(const at::Tensor& bounds, const at::Tensor& positions, std::int64_t longest);

  void add(Span span);
  /// Adds a sequence behind the last.
  void append(std::int64_t size) { add({rows(), size}); }

  const Span& operator[](std::size_t sequence) const { return _spans[sequence]; }
  auto begin() const { return _spans.begin(); }
  auto end() const { return _spans.end(); }
  std::size_t size() const { return _spans.size(); }
  std::int64_t longest() const { return _longest; }
  /// One past the last sequence's last row.
  std::int64_t rows() const { return _rows; }
  /// Whether the sequences follow each other from row 0 on, without gaps.
  bool is_dense() const { return _is_dense; }
  std::vector<std::int64_t> lengths() const;

  /// [elements]: each one's place in its sequence, and its sequence.
  at::Tensor positions(at::Device device = at::kCPU) const { return index(Index::Positions, device); }
  at::Tensor owners(at::Device device) const { return index(Index::Owners, device); }
  /// [sequences + 1], int32: where dense sequences begin, and where the last ends.
  at::Tensor bounds(at::Device device) const { return index(Index::Bounds, device); }
  /// [elements, 3]: each one's sequence as its first row and its size, and its place there.
  at::Tensor reaches(at::Device device) const { return index(Index::Reaches, device); }
  /// [sequences, longest]: true before a sequence's end.
  at::Tensor is_real(at::Device device) const { return index(Index::IsReal, device); }

  /// [elements, ...] to [sequences, longest, ...], with zeros past each end; and back.
  at::Tensor pad(const at::Tensor& packed) const;
  at::Tensor unpad(const at::Tensor& padded) const;
  /// Turns each of the dense sequences round, in its own place.
  at::Tensor reverse(const at::Tensor& packed) const;

 private:
  enum class Index : std::uint8_t {
    Positions,
    Owners,
    Bounds,
    Reaches,
    IsReal,
    RowsToPad,
    PlacesToUnpad,
    Reversed
  };

  at::Tensor index(Index which, at::Device device) const;
  at::Tensor make_index(Index which) const;

  std::vector<Span> _spans;
  std::int64_t _rows = 0;
  std::int64_t _longest = 0;
  bool _is_dense = true;
  using Indices = std::map<std::pair<Index, at::DeviceType>, at::Tensor>;
  std::shared_ptr<Indices> _indices = std::make_shared<Indices>();
};

}  // namespace zoo::ops
