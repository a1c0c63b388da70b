#include "plugins/asr/voice/read_ahead.h"

#include <optional>
#include <utility>

namespace zoo::asr {
namespace {

constexpr double read_ahead_seconds = 240;

class PacedReader : public ItemReader {
 public:
  PacedReader(std::unique_ptr<ItemReader> excerpts, std::size_t batch_size)
      : _excerpts(std::move(excerpts)), _batch_size(batch_size) {}

  std::optional<Item> next() override {
    if (has_enough()) _seconds = 0;
    std::optional<Item> item = _excerpts->next();
    _seconds += item ? item->cost : 0;
    ++_count;
    return item;
  }

  bool is_ready() override { return !has_enough() && _excerpts->is_ready(); }
  bool skip() override { return _excerpts->skip(); }

 private:
  bool has_enough() const { return _seconds >= read_ahead_seconds && _count % _batch_size == 0; }

  std::unique_ptr<ItemReader> _excerpts;
  std::size_t _batch_size;
  std::size_t _count = 0;
  double _seconds = 0;  // Since the host last predicted.
};

}  // namespace

std::unique_ptr<ItemReader> with_little_read_ahead(std::unique_ptr<ItemReader> excerpts,
                                                   std::size_t batch_size) {
  return std::make_unique<PacedReader>(std::move(excerpts), batch_size);
}

}  // namespace zoo::asr
