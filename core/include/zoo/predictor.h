#pragma once

#include <any>
#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "zoo/inputs.h"
#include "zoo/records.h"
#include "zoo/route.h"
#include "zoo/settings.h"

namespace zoo {

/// One unit of input: a row, a sentence, a stretch of a genome. Only its family looks inside.
struct Item {
  std::any value;
  double cost = 1;            ///< As Dataset::cost.
  std::size_t bytes = 0;      ///< Roughly what it and its result hold, which bounds reading ahead.
  bool is_continued = false;  ///< The next item is more of the same thing, so no shard may end here.
};

/// A stream of items, since a pipe has no size.
class ItemReader {
 public:
  virtual ~ItemReader();
  virtual std::optional<Item> next() = 0;
  /// False if `next` would wait for a pipe. The host then first answers the items that it has.
  virtual bool is_ready() { return true; }
  /// For `--shard`: passes over the next item and those that continue it. False at the end. Override it if
  /// items are costly to make.
  virtual bool skip();
};

/// Each line of the file is an item, as a std::string.
std::unique_ptr<ItemReader> read_lines(const InputFile& file);

/// Formats results, in the order of their items. A result may give any number of lines, or none.
class ResultWriter {
 public:
  virtual ~ResultWriter();
  virtual void write(const std::any& result) = 0;
  /// Writes what was held back, and reports what was counted.
  virtual void finish() = 0;
  /// True if a result depends on all the others, so that `--shard` would change it.
  virtual bool needs_all() const { return false; }

  /// What was written for this many items, for the log: "26 predictions".
  virtual std::string describe(std::int64_t items) const;
  /// Called once the output has appeared as a file, to write what belongs beside it, such as an index.
  virtual void published(const std::filesystem::path& /*file*/) {}
};

/// Takes results in place of a writer, to score them against labels that are not one to an example.
class Scorer : public ResultWriter {
 public:
  /// After `finish`.
  virtual std::vector<std::pair<std::string, double>> figures() const = 0;
};

/// Where results go.
struct Destination {
  std::ostream& stream;
  std::string name;       ///< The file's, without its folder or .gz; empty for standard output.
  std::string extension;  ///< That name's, such as ".csv"; ".jsonl" with `--json`.
};

/// Where an explanation goes.
struct Explanation {
  Destination report;
  const Destination* details = nullptr;  ///< For a line on each item, if that is wanted.
  std::filesystem::path picture;         ///< A PNG file to draw, unless it is empty.
  std::size_t batch_size = 1;            ///< From `--batch-size`: the most items to explain at once.
};

/// What goes into a prediction, and what comes out.
struct Schemas {
  records::Schema inputs;  ///< A field for each input that a call may bring. A table's is a struct.
  records::Schema results;
};

/// What one call asks of a model. Copy what a predictor needs later.
struct CallOptions {
  const Settings& settings;       ///< The model's, under the call's own of Scope::Inference.
  bool has_own_settings = false;  ///< Whether it has any.
  std::string output_name;        ///< These two are as in Destination, and empty for records in memory.
  std::string extension;
};

/// Inference, in three parts that the host drives, so that batching and the memory budget are its job.
class Predictor {
 public:
  virtual ~Predictor();

  virtual std::unique_ptr<ItemReader> open(const Corpus& corpus) = 0;

  /// The same for a request to `zoo serve`, with its options. The default refuses any.
  virtual std::unique_ptr<ItemReader> open_with(const Corpus& corpus, const Fields& options);

  /// If so, the items of several readers may share a batch, each reader's results going to a writer of its
  /// own. If not, `zoo serve` makes a predictor for each request.
  virtual bool mixes_readers() const { return true; }

  /// For `zoo serve`, beside its own.
  virtual std::vector<Route> routes() const { return {}; }

  /// One result per item. What is predicted for an item must not depend on the others, and the call must have
  /// no other effect: the host repeats it with fewer items when memory runs out. Items of equal cost keep
  /// their order.
  virtual std::vector<std::any> predict(std::span<const Item> items) = 0;

  /// If so, each thread predicts batches of its own, which suits a small network better than sharing one.
  virtual bool is_thread_safe() const { return false; }

  /// How many items to pass to `predict` for a `--batch-size`. A predictor whose items each hold many
  /// examples keeps that size, and batches them itself.
  virtual std::size_t plan_batches(std::size_t batch_size) { return batch_size; }

  /// Turns results into rows of FamilySpec::results. `sink` outlives it. By default each result is a
  /// records::Row already.
  virtual std::unique_ptr<ResultWriter> recorder(records::Sink& sink);

  /// Puts in the fields that depend on the model, such as a table's columns.
  virtual void complete(Schemas& /*schemas*/) const {}

  /// For the family's own formats, such as VCF or plain lines. The default is none.
  virtual std::unique_ptr<ResultWriter> writer(const Destination& destination);

  /// What `zoo eval` reports beside the metrics, if anything, for these inputs.
  virtual std::unique_ptr<Scorer> scorer(const Inputs& inputs);

  /// For `zoo explain`: says how the predictions come about. The default refuses.
  virtual void explain(const Corpus& corpus, const Explanation& explanation);

  /// Where the user finds the item: "test.en:1207".
  virtual std::string locate(const Item& item) const = 0;
};

}  // namespace zoo
