#include "core/predict/window.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "zoo/turns.h"

namespace zoo {

std::size_t window_size(std::size_t batch_size, std::size_t planned, std::size_t batches) {
  return std::max(planned, std::min(planned, batch_size) * batches);
}

std::vector<std::any> predict_window(Predictor& predictor, std::vector<Item> items, std::size_t batch_size,
                                     Splitter& splitter) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(items, {}, &Item::cost)) {
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return items[index].cost; });
    std::ranges::stable_sort(items, {}, &Item::cost);
  }

  std::vector<std::any> results(items.size());
  for (std::size_t first = 0; first < items.size(); first += batch_size) {
    give_way();
    const auto batch =
        std::span<const Item>(items).subspan(first, std::min(batch_size, items.size() - first));
    const BatchShape shape{.size = batch.size(),
                           .cost = [&](std::size_t position) { return batch[position].cost; },
                           .locate = [&](std::size_t position) { return predictor.locate(batch[position]); }};
    splitter.for_each_piece(shape, [&](std::size_t begin, std::size_t end) {
      std::vector<std::any> piece = predictor.predict(batch.subspan(begin, end - begin));
      if (piece.size() != end - begin) throw std::logic_error("a predictor must give one result per item");
      for (std::size_t i = 0; i < piece.size(); ++i) {
        results[order[first + begin + i]] = std::move(piece[i]);
      }
    });
  }
  return results;
}

}  // namespace zoo
