#pragma once

#include <any>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "zoo/inputs.h"

namespace zoo {

/// One unit of input: a row, a sentence, a stretch of a genome. Only its family looks inside.
struct Item {
  std::any value;
  double cost = 1;        ///< As Dataset::cost.
  std::size_t bytes = 0;  ///< Roughly what it and its result hold, which bounds reading ahead.
};

/// A stream of items, since a pipe has no size.
class ItemReader {
 public:
  virtual ~ItemReader();
  virtual std::optional<Item> next() = 0;
  /// False if `next` would wait for a pipe. The host then first answers the items that it has.
  virtual bool is_ready() { return true; }
};

/// Formats results, in the order of their items. A result may give any number of lines, or none.
class ResultWriter {
 public:
  virtual ~ResultWriter();
  virtual void write(const std::any& result) = 0;
  /// Writes what was held back, and reports what was counted.
  virtual void finish() = 0;
};

/// Inference, in three parts that the host drives, so that batching and the memory budget are its job.
class Predictor {
 public:
  virtual ~Predictor();

  virtual std::unique_ptr<ItemReader> open(const Corpus& corpus) = 0;

  /// One result per item. What is predicted for an item must not depend on the others, and the call must have
  /// no other effect: the host repeats it with fewer items when memory runs out. Items of equal cost keep
  /// their order.
  virtual std::vector<std::any> predict(std::span<const Item> items) = 0;

  /// If so, each thread predicts batches of its own, which suits a small network better than sharing one.
  virtual bool is_thread_safe() const { return false; }

  /// `extension` is the output file's (".csv"), or empty for standard output.
  virtual std::unique_ptr<ResultWriter> writer(std::ostream& out, const std::string& extension) = 0;

  /// Where the user finds the item: "test.en:1207".
  virtual std::string locate(const Item& item) const = 0;
};

}  // namespace zoo
