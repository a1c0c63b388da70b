#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "core/predict/source_output.h"

namespace zoo {

/// Predicts the sources that earlier commands have not finished. It stands between the pipeline and the
/// family's writer, whose text it takes away whenever a source ends.
class SourceRun : public ResultWriter {
 public:
  SourceRun(SourcePredictor& predictor, const Inputs& inputs, SourceRequest request);

  /// Call it once the predictor has planned its batches. Returns the number of sources.
  std::size_t list();

  /// For the family's writer.
  std::ostream& stream() { return _text; }

  /// Opens the output, and logs what is left to do. The result reads that, and refers to this object.
  std::unique_ptr<ItemReader> begin(std::unique_ptr<ResultWriter> writer);

  void write(const std::any& result) override;
  void finish() override;
  std::string describe(std::int64_t items) const override { return _writer->describe(items); }

 private:
  class Reader;

  struct Job {
    ItemReader* reader;
    const InputFile* input;
    bool is_wanted = false;
    Journal::Fingerprint fingerprint;
  };

  void plan();
  void report_plan(std::map<SourceState, std::int64_t> counts) const;
  std::string take_rows();

  SourcePredictor& _predictor;
  const Inputs& _inputs;
  SourceRequest _request;
  std::string _noun;
  std::vector<Source> _sources;
  std::vector<Job> _jobs;  // One for each of those.
  std::vector<std::unique_ptr<ItemReader>> _readers;
  std::int64_t _finished_before = 0;
  std::vector<std::string> _in_the_way;

  std::ostringstream _text;
  std::unique_ptr<ResultWriter> _writer;
  Framing _framing;
  std::unique_ptr<SourceOutput> _output;
  std::optional<SourcePredictor::Outcome> _outcome;  // Of the current source, so far.

  std::mutex _mutex;
  std::deque<std::optional<std::size_t>> _ends;  // For each item on its way, the source that it ends.
};

}  // namespace zoo
