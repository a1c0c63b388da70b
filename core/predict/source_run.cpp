#include "core/predict/source_run.h"

#include <stdexcept>
#include <utility>

#include "core/base/format.h"
#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/log.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t most_files_named = 20;
constexpr std::size_t most_bytes_across_inputs = std::size_t{16} << 20U;

}  // namespace

SourcePredictor::~SourcePredictor() = default;

class SourceRun::Reader : public ItemReader {
 public:
  explicit Reader(SourceRun& run) : _run(run) {}

  std::optional<Item> next() override {
    std::vector<Job>& jobs = _run._jobs;
    for (; _source < jobs.size() && !jobs[_source].is_wanted; ++_source) jobs[_source].reader->skip();
    if (_source == jobs.size()) return std::nullopt;
    Job& job = jobs[_source];
    if (!_is_inside) job.fingerprint = _run._output->journal().fingerprint(_run._sources[_source]);
    std::optional<Item> item = job.reader->next();
    if (!item) throw std::logic_error("a reader must give an item for each source");
    _is_inside = item->is_continued;
    _last_reader = job.reader;
    _bytes_ahead += item->bytes;
    const std::scoped_lock lock(_run._mutex);
    _run._ends.push_back(_is_inside ? std::nullopt : std::optional(_source++));
    return item;
  }

  /// Each reader paces itself, but knows nothing of those before it.
  bool is_ready() override {
    if (_source == _run._jobs.size() || _last_reader == nullptr) return true;
    const bool is_same = _run._jobs[_source].reader == _last_reader;
    const bool goes_on = is_same ? _last_reader->is_ready() : _bytes_ahead < most_bytes_across_inputs;
    if (!goes_on) _bytes_ahead = 0;
    return goes_on;
  }

 private:
  SourceRun& _run;
  ItemReader* _last_reader = nullptr;
  std::size_t _bytes_ahead = 0;
  std::size_t _source = 0;
  bool _is_inside = false;
};

SourceRun::SourceRun(SourcePredictor& predictor, const Inputs& inputs, SourceRequest request)
    : _predictor(predictor), _inputs(inputs), _request(std::move(request)), _framing(_request.format) {}

std::size_t SourceRun::list() {
  for (const Corpus& corpus : _inputs) {
    Sources own = _predictor.open_sources(corpus);
    _noun = own.noun;
    _sources.insert(_sources.end(), own.list.begin(), own.list.end());
    _jobs.resize(_sources.size(), {own.reader.get(), &corpus.begin()->second});
    _readers.push_back(std::move(own.reader));
  }
  return _sources.size();
}

std::unique_ptr<ItemReader> SourceRun::begin(std::unique_ptr<ResultWriter> writer) {
  _writer = std::move(writer);
  if (_writer->needs_all()) throw InputError("with these settings, each result depends on the whole input.");
  _output = is_output_pattern(_request.output) ? open_source_folder(_request, _sources, _inputs, _framing)
                                               : open_source_table(_request, _sources, _framing);
  plan();
  return std::make_unique<Reader>(*this);
}

void SourceRun::plan() {
  std::map<SourceState, std::int64_t> counts;
  bool replaces_files = false;
  for (std::size_t i = _request.shard.begin(_jobs.size()); i < _request.shard.end(_jobs.size()); ++i) {
    const SourceState state =
        _request.earlier == Earlier::Overwrite ? SourceState::New : _output->state_of(i);
    const fs::path file = _output->file_of(i);
    ++counts[state];
    if (state == SourceState::Finished || state == SourceState::Edited) {
      ++_finished_before;
      Account(_jobs[i].input->name, _noun + 's').leave_out("finished before");
    } else if (state == SourceState::InTheWay) {
      _in_the_way.push_back(printable(file.native()));
      Account(_jobs[i].input->name, _noun + 's').leave_out("a file is in the way");
    } else {
      _jobs[i].is_wanted = true;
    }
    if (std::error_code ignored; _jobs[i].is_wanted && fs::exists(file, ignored)) {
      replaces_files = true;
      declare_output(file);
    }
  }
  // Only its readers know all that a command reads, and they refuse a declared output.
  for (std::size_t i = 0; replaces_files && i < _inputs.size(); ++i) _predictor.open_sources(_inputs[i]);
  report_plan(std::move(counts));
}

void SourceRun::report_plan(std::map<SourceState, std::int64_t> counts) const {
  const std::string output = printable(_request.output.native());
  if (_request.earlier == Earlier::Resume && counts[SourceState::OtherRecipe] > 0) {
    throw InputError(cat("--resume: ", output, " was begun with another model, other settings or another ",
                         "version of zoo. Give those, or leave out --resume to do it again."));
  }
  const auto say = [&](std::int64_t count, const char* what) {
    if (count > 0) inform(output, ": ", what, ": ", count_of(count, _noun));
  };
  say(_finished_before, "finished before");
  say(counts[SourceState::Edited], "of those, edited since and kept so");
  say(counts[SourceState::Failed], "failed before, and tried again");
  say(counts[SourceState::Changed], "changed since, and done again");
  say(counts[SourceState::OtherRecipe], "made with another model or other settings, and done again");
}

std::string SourceRun::take_rows() {
  std::string rows(_framing.rows_in(_text.str()));
  _text.str("");
  return rows;
}

void SourceRun::write(const std::any& result) {
  _writer->write(result);
  const SourcePredictor::Outcome own = _predictor.outcome_of(result);
  const SourcePredictor::Outcome outcome =
      _outcome.value_or(own) == own ? own : SourcePredictor::Outcome::Partial;
  std::unique_lock lock(_mutex);
  const std::optional<std::size_t> ended = _ends.front();
  _ends.pop_front();
  lock.unlock();
  _outcome = ended ? std::nullopt : std::optional(outcome);
  if (ended) _output->put(*ended, _jobs[*ended].fingerprint, outcome, take_rows());
}

void SourceRun::finish() {
  std::vector<std::string> faults;
  try {
    _writer->finish();
  } catch (const PartialResult& shortfall) {
    faults.emplace_back(shortfall.what());
  } catch (const InputError& error) {
    if (_finished_before == 0 && _in_the_way.empty()) throw;
    faults.emplace_back(error.what());
  }
  if (!faults.empty() && _finished_before > 0) {
    faults[0] = cat("besides the ", count_of(_finished_before, _noun), " finished before, ", faults[0]);
  }
  take_rows();  // A table's header, if no row has brought it.
  if (const std::vector<std::string> unwritten = _output->finish(); !unwritten.empty()) {
    faults.push_back(join(unwritten, "\n", most_files_named));
  }
  if (!_in_the_way.empty()) {
    faults.push_back(cat("nothing is written for ", count_of(std::ssize(_in_the_way), _noun),
                         ", as a file is there that zoo did not write, that was edited since, or that is of ",
                         "another ", _noun, " with the same name. ", "Move it, or give --overwrite:\n  ",
                         join(_in_the_way, "\n  ", most_files_named)));
  }
  if (!faults.empty()) throw PartialResult(join(faults, "\n"));
}

}  // namespace zoo
