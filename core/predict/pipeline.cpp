#include "core/predict/pipeline.h"

#include <ostream>

#include "core/base/budget.h"
#include "core/device/device.h"
#include "core/predict/window.h"
#include "core/recipe/inputs.h"
#include "zoo/parallel.h"
#include "zoo/sources.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// Items of varying cost are sorted within a window of this many batches, so that little is padded.
constexpr std::size_t batches_per_window = 16;
constexpr std::size_t most_items_reserved = 4096;

}  // namespace

Pipeline::Pipeline(const Model& model, Predictor& predictor, std::size_t batch_size, ResultWriter& writer,
                   std::ostream* out)
    : _model(model),
      _predictor(predictor),
      _writer(writer),
      _out(out),
      _batch_size(predictor.plan_batches(batch_size)),
      _window_size(
          window_size(batch_size, _batch_size,
                      model.recipe().family->spec.cost_unit == CostUnit::None ? 1 : batches_per_window)) {}

void Pipeline::run(std::span<const std::unique_ptr<ItemReader>> readers) {
  const std::size_t workers = _predictor.is_thread_safe() ? thread_count() : 1;
  _window_bytes = spare_memory() / (8 * workers);
  _readers = readers;
  run_in_order(workers, [&]() -> OrderedJob {
    if (_readers.empty()) return {};
    return [this, items = read_window()]() mutable {
      return [this, results = predict_window(_predictor, std::move(items), _batch_size, _splitter)] {
        write(results);
      };
    };
  });
}

Predicted Pipeline::run(const Inputs& inputs, const Shard& shard) {
  if (shard.count > 1 && _writer.needs_all()) {
    throw InputError("--shard: with these settings, each result depends on the whole input.");
  }
  // Results that are watched as they come must not be overwritten by a status line.
  std::error_code ignored;
  _shows_progress = !first_pipe(inputs) || !std::filesystem::is_other("/dev/stdout", ignored);
  std::optional<ShardCutter> cutter;
  if (shard.count > 1) cutter.emplace(shard, *_model.task().predictor(), inputs);
  // One bad file among several must not cost the others.
  auto* by_source = inputs.size() > 1 ? dynamic_cast<SourcePredictor*>(&_predictor) : nullptr;
  Ledger ledger;
  for (const Corpus& corpus : inputs) {
    std::unique_ptr<ItemReader> reader =
        by_source != nullptr ? by_source->open_sources(corpus).reader : _predictor.open(corpus);
    if (cutter) {
      const bool skips = cutter->has_more_to_skip();
      reader = cutter->cut(std::move(reader));
      if (skips) ledger = Ledger();  // That was other shards' input.
    }
    run(std::span(&reader, 1));
  }
  Predicted predicted = finish();
  predicted.inputs = account_for(inputs, ledger, "input", _count, "items");
  return predicted;
}

Predicted Pipeline::finish() {
  Predicted predicted{_count};
  try {
    _writer.finish();
  } catch (const PartialResult& shortfall) {
    predicted.shortfall = shortfall;
  }
  return predicted;
}

std::vector<Item> Pipeline::read_window() {
  std::vector<Item> items;
  items.reserve(std::min(_window_size, most_items_reserved));
  for (std::size_t bytes = 0; !_readers.empty() && items.size() < _window_size && bytes <= _window_bytes;) {
    if (!items.empty() && !_readers.front()->is_ready()) break;
    if (std::optional<Item> item = _readers.front()->next()) {
      bytes += item->bytes + 256;  // With its own and its result's bookkeeping.
      items.push_back(*std::move(item));
    } else {
      _readers = _readers.subspan(1);
    }
  }
  return items;
}

void Pipeline::write(const std::vector<std::any>& results) {
  for (const std::any& result : results) _writer.write(result);
  if (_out != nullptr) _out->flush();
  _count += std::ssize(results);
  if (!_shows_progress || !_display.add(results.size())) return;
  const std::string status = device().status();
  _display.show(cat(with_commas(_count), " done", status.empty() ? "" : ", ", status), 0);
}

}  // namespace zoo
