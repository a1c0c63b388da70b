#pragma once

#include <functional>

#include "plugins/variant/genome/read.h"

namespace zoo::variant {

/// Lets only the reads with the lowest lots count at each position. They are a fair draw from those that
/// cover it, whatever the window and however deep the pile next to it. A read that counts nowhere is dropped.
class DepthCap {
 public:
  DepthCap(std::size_t max_depth, std::function<void(const Read&)> on_drop)
      : _max_depth(max_depth), _on_drop(std::move(on_drop)) {}

  /// In the order of their starts.
  void add(Read read);
  std::vector<Read> finish() &&;

 private:
  void thin();
  /// The index of the first read that may reach the position.
  std::size_t first_reaching(Position position) const;

  std::size_t _max_depth;
  std::function<void(const Read&)> _on_drop;
  std::vector<Read> _reads;
  Position _longest = 0;
  bool _may_be_too_deep = false;
  std::size_t _settled = 0;  // No read to come overlaps those before it.
  std::size_t _next_thinning = 0;
  std::size_t _unchecked_bytes = 0;
};

}  // namespace zoo::variant
