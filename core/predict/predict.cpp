#include <ATen/ATen.h>

#include <algorithm>
#include <numeric>

#include "core/base/progress_display.h"
#include "core/memory/budget.h"
#include "core/memory/splitter.h"
#include "core/model/model.h"
#include "core/predict/inference.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// Items of varying cost are sorted within a window of this many batches, so that little is padded.
constexpr std::size_t batches_per_window = 16;

/// Reads up to `count` items, and fewer if holding them takes much of the memory that is left.
std::vector<Item> read_window(ItemReader& reader, std::size_t count) {
  constexpr std::size_t check_every = 256;
  const std::size_t start = resident_bytes();
  const std::size_t room = (memory_budget() - std::min(memory_budget(), start + memory_margin())) / 8;
  std::vector<Item> items;
  while (items.size() < count) {
    std::optional<Item> item = reader.next();
    if (!item) break;
    items.push_back(*std::move(item));
    // Freed items' memory is reused without showing as growth, hence the bound on the total too.
    if (items.size() % check_every != 0) continue;
    const std::size_t resident = resident_bytes();
    if (resident > start + room || resident + (2 * memory_margin()) > memory_budget()) break;
  }
  return items;
}

/// One result per item, in the items' order.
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
    const auto batch =
        std::span<const Item>(items).subspan(first, std::min(batch_size, items.size() - first));
    const BatchShape shape{.size = batch.size(),
                           .cost = [&](std::size_t position) { return batch[position].cost; },
                           .locate = [&](std::size_t position) { return predictor.locate(batch[position]); }};
    splitter.for_each_piece(shape, [&](std::size_t begin, std::size_t end) {
      std::vector<std::any> piece = predictor.predict(batch.subspan(begin, end - begin));
      if (piece.size() != end - begin) throw std::logic_error("a predictor must give one result per item");
      for (std::size_t i = 0; i < piece.size(); ++i) results[order[first + begin + i]] = std::move(piece[i]);
    });
  }
  return results;
}

}  // namespace

std::int64_t predict(const Model& model, const Inputs& inputs, std::size_t batch_size, std::ostream& out,
                     const std::string& extension) {
  const at::NoGradGuard no_gradients;
  model.task().network().eval();
  const std::unique_ptr<Predictor> predictor = model.task().predictor();
  const std::unique_ptr<ResultWriter> writer = predictor->writer(out, extension);
  const bool has_costs = model.recipe().family->spec.cost_unit != CostUnit::None;
  const std::size_t window = has_costs ? batch_size * batches_per_window : batch_size;

  Splitter splitter("prediction");
  ProgressDisplay display;
  std::int64_t count = 0;
  for (const Corpus& corpus : inputs) {
    const std::unique_ptr<ItemReader> reader = predictor->open(corpus);
    while (true) {
      std::vector<Item> items = read_window(*reader, window);
      if (items.empty()) break;
      const std::vector<std::any> results =
          predict_window(*predictor, std::move(items), batch_size, splitter);
      for (const std::any& result : results) writer->write(result);
      out.flush();
      count += std::ssize(results);
      if (display.add(results.size())) display.show(with_commas(count) + " done", 0);
    }
  }
  writer->finish();
  return count;
}

}  // namespace zoo
