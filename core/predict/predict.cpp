#include "core/base/progress_display.h"
#include "core/memory/budget.h"
#include "core/model/inputs.h"
#include "core/model/model.h"
#include "core/predict/inference.h"
#include "core/predict/window.h"
#include "core/runtime/device.h"
#include "zoo/parallel.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// Items of varying cost are sorted within a window of this many batches, so that little is padded.
constexpr std::size_t batches_per_window = 16;

/// Takes windows of items from a reader, predicts them, and writes the results in order. Each thread
/// carries a window of its own all the way, so reading, computing and writing overlap.
class Pipeline {
 public:
  Pipeline(Predictor& predictor, ResultWriter& writer, std::ostream* out, std::size_t batch_size,
           bool has_costs)
      : _predictor(predictor),
        _writer(writer),
        _out(out),
        _batch_size(batch_size),
        _window_size(has_costs ? batch_size * batches_per_window : batch_size) {}

  void run(ItemReader& reader) {
    const std::size_t workers = _predictor.is_thread_safe() ? thread_count() : 1;
    _window_bytes = spare_memory() / (8 * workers);
    _has_ended = false;
    run_in_order(workers, [&]() -> OrderedJob {
      if (_has_ended) return {};
      return [this, items = read_window(reader)]() mutable {
        return [this, results = predict_window(_predictor, std::move(items), _batch_size, _splitter)] {
          write(results);
        };
      };
    });
  }

  std::int64_t count() const { return _count; }

 private:
  std::vector<Item> read_window(ItemReader& reader) {
    std::vector<Item> items;
    for (std::size_t bytes = 0; items.size() < _window_size && bytes <= _window_bytes;) {
      if (!items.empty() && !reader.is_ready()) break;
      std::optional<Item> item = reader.next();
      if (!item) {
        _has_ended = true;
        break;
      }
      bytes += item->bytes + 256;  // With its own and its result's bookkeeping.
      items.push_back(*std::move(item));
    }
    return items;
  }

  void write(const std::vector<std::any>& results) {
    for (const std::any& result : results) _writer.write(result);
    if (_out != nullptr) _out->flush();
    _count += std::ssize(results);
    if (!_display.add(results.size())) return;
    const std::string status = device().status();
    _display.show(cat(with_commas(_count), " done", status.empty() ? "" : ", ", status), 0);
  }

  Predictor& _predictor;
  ResultWriter& _writer;
  std::ostream* _out;
  std::size_t _batch_size;
  std::size_t _window_size;
  std::size_t _window_bytes = 0;
  Splitter _splitter{"prediction"};
  bool _has_ended = false;
  std::int64_t _count = 0;
  ProgressDisplay _display;
};

}  // namespace

Predicted predict(const Model& model, Predictor& predictor, const Inputs& inputs, std::size_t batch_size,
                  ResultWriter& writer, std::ostream* out, const Shard& shard) {
  if (shard.count > 1 && writer.needs_all()) {
    throw InputError("--shard: with these settings, each result depends on the whole input.");
  }
  std::optional<ShardCutter> cutter;
  if (shard.count > 1) cutter.emplace(shard, *model.predictor(), inputs);
  Pipeline pipeline(predictor, writer, out, predictor.plan_batches(batch_size),
                    model.recipe().family->spec.cost_unit != CostUnit::None);
  Ledger ledger;
  for (const Corpus& corpus : inputs) {
    std::unique_ptr<ItemReader> reader = predictor.open(corpus);
    if (cutter) {
      const bool skips = cutter->has_more_to_skip();
      reader = cutter->cut(std::move(reader));
      if (skips) ledger = Ledger();  // That was other shards' input.
    }
    pipeline.run(*reader);
  }
  Predicted predicted{pipeline.count()};
  try {
    writer.finish();
  } catch (const PartialResult& shortfall) {
    predicted.shortfall = shortfall;
  }
  predicted.inputs = account_for(inputs, ledger, "input", pipeline.count(), "items");
  return predicted;
}

std::int64_t predict(const Model& model, const Inputs& inputs, std::size_t batch_size, std::ostream& out) {
  const std::unique_ptr<Predictor> predictor = model.predictor();
  const Predicted predicted = predict(model, *predictor, inputs, batch_size, *predictor->writer({out}), &out);
  if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
  return predicted.items;
}

}  // namespace zoo
