#pragma once

#include <memory>
#include <string>

#include "zoo/predictor.h"

namespace zoo {

/// `--shard INDEX/COUNT`: one of `count` stretches of the input, which follow each other.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// Throws an InputError.
  static Shard parse(const std::string& text);

  /// Its stretch of so many things.
  std::size_t begin(std::size_t total) const { return total * index / count; }
  std::size_t end(std::size_t total) const { return total * (index + 1) / count; }
};

/// Hands out the items of one shard. The inputs are read twice: first to count them.
class ShardCutter {
 public:
  ShardCutter(const Shard& shard, Predictor& counter, const Inputs& inputs);

  bool has_more_to_skip() const { return _to_skip > 0; }

  /// Call it with a reader of each corpus in turn.
  std::unique_ptr<ItemReader> cut(std::unique_ptr<ItemReader> whole);

 private:
  class Reader;

  std::size_t _to_skip = 0;
  std::size_t _to_take = 0;
};

}  // namespace zoo
