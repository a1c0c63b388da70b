#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/base/ledger.h"
#include "core/base/progress_display.h"
#include "core/memory/splitter.h"
#include "core/model/model.h"
#include "core/predict/shard.h"

namespace zoo {

struct [[nodiscard]] Predicted {
  std::int64_t items = 0;
  Statements inputs;
  std::optional<PartialResult> shortfall;  ///< To throw, once what was written is safe.
};

/// Takes windows of items from a reader, predicts them in batches that fit in memory, and writes the results
/// in order. Each thread carries a window of its own all the way, so reading, computing and writing overlap.
class Pipeline {
 public:
  /// `out`, unless it is null, is flushed whenever results have been written.
  Pipeline(const Model& model, Predictor& predictor, std::size_t batch_size, ResultWriter& writer,
           std::ostream* out = nullptr);

  /// One reader after the other. Their items may share a batch.
  void run(std::span<const std::unique_ptr<ItemReader>> readers);

  /// Opens and runs each corpus in turn, and finishes.
  Predicted run(const Inputs& inputs, const Shard& shard = {});

  /// Finishes the writer. The accounts are left to the caller.
  Predicted finish();

 private:
  std::vector<Item> read_window();
  void write(const std::vector<std::any>& results);

  const Model& _model;
  Predictor& _predictor;
  ResultWriter& _writer;
  std::ostream* _out;
  std::size_t _batch_size;
  std::size_t _window_size;
  std::size_t _window_bytes = 0;
  std::span<const std::unique_ptr<ItemReader>> _readers;  // That have not ended.
  Splitter _splitter{"prediction"};
  std::int64_t _count = 0;
  ProgressDisplay _display;
  bool _shows_progress = true;
};

}  // namespace zoo
