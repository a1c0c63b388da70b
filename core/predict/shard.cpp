#include "core/predict/shard.h"

#include <cmath>

#include "core/io/numbers.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {

Shard Shard::parse(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto number = [&](std::size_t part) {
    const double value = parts.size() == 2 ? parse_plain_number(parts[part]).value_or(-1) : -1;
    return value == std::floor(value) && value <= 1e6 ? value : -1;
  };
  if (number(0) < 0 || number(0) >= number(1)) {
    throw InputError(
        cat("--shard: expected I/N with I from 0 to N - 1, such as 0/8; found ", quote(text), '.'));
  }
  return {static_cast<std::size_t>(number(0)), static_cast<std::size_t>(number(1))};
}

class ShardCutter::Reader : public ItemReader {
 public:
  Reader(std::unique_ptr<ItemReader> whole, std::size_t& to_take)
      : _whole(std::move(whole)), _to_take(to_take) {}

  std::optional<Item> next() override {
    std::optional<Item> item = _to_take > 0 ? _whole->next() : std::nullopt;
    if (item && !item->is_continued) --_to_take;
    return item;
  }

 private:
  std::unique_ptr<ItemReader> _whole;
  std::size_t& _to_take;
};

ShardCutter::ShardCutter(const Shard& shard, Predictor& counter, const Inputs& inputs) {
  std::size_t total = 0;
  for (const Corpus& corpus : inputs) {
    for (const auto reader = counter.open(corpus); reader->skip();) ++total;
  }
  _to_skip = shard.begin(total);
  _to_take = shard.end(total) - _to_skip;
}

std::unique_ptr<ItemReader> ShardCutter::cut(std::unique_ptr<ItemReader> whole) {
  while (_to_skip > 0 && whole->skip()) --_to_skip;
  return std::make_unique<Reader>(std::move(whole), _to_take);
}

}  // namespace zoo
