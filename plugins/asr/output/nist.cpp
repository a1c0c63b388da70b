#include <algorithm>
#include <map>

#include "plugins/asr/output/formats.h"
#include "plugins/asr/output/pieces.h"
#include "plugins/asr/output/transcript_writer.h"
#include "zoo/sources.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

/// Blanks part the fields, and there are no quotes.
std::string as_one_field(std::string_view text) {
  std::string field = tidy(text);
  std::ranges::replace(field, ' ', '_');
  return field.empty() ? "_" : field;
}

std::string start_and_duration(double begin, double end) {
  const std::int64_t start = to_milliseconds(begin);
  return cat(spell_seconds(start), ' ', spell_seconds(std::max(start, to_milliseconds(end)) - start));
}

/// A file may hold many recordings, which only their ids tell apart.
class NistWriter : public TranscriptWriter {
 public:
  explicit NistWriter(const Destination& destination)
      : _out(destination.stream), _shares_file(!is_cut_by_source(destination)) {}

 private:
  virtual void write_lines(std::ostream& out, const std::string& id, const WholeRecording& recording) = 0;
  virtual void report() {}

  void end_output() override {
    _repeated.report("the output", "has one id for several recordings, so write a file for each", "id");
    report();
  }

  void end_recording(const WholeRecording& recording, const Transcript& /*last*/) override {
    const std::string id = as_one_field(recording.id);
    if (_shares_file && _paths.try_emplace(id, recording.path).first->second != recording.path) {
      _repeated.add([&] { return quote(id); });
    }
    write_lines(_out, id, recording);
  }

  std::ostream& _out;
  bool _shares_file;
  std::map<std::string, std::string> _paths;  // By id.
  Tally _repeated;
};

class CtmWriter : public NistWriter {
 public:
  using NistWriter::NistWriter;

 private:
  void write_lines(std::ostream& out, const std::string& id, const WholeRecording& recording) override {
    std::multimap<std::pair<int, double>, std::string> lines;  // By channel and time, as sclite needs them.
    for (const PlacedPhrase& phrase : recording.phrases) {
      for (const Word& word : _estimator.timed_words(phrase, recording.id)) {
        lines.emplace(std::pair(phrase.channel, word.begin),
                      cat(start_and_duration(word.begin, word.end), ' ', as_one_field(word.text),
                          phrase.words.empty() ? "" : cat(' ', to_thousandths(word.probability))));
      }
    }
    for (const auto& [place, line] : lines) out << id << ' ' << place.first + 1 << ' ' << line << '\n';
  }

  void report() override { _estimator.report(); }

  WordEstimator _estimator;
};

class RttmWriter : public NistWriter {
 public:
  using NistWriter::NistWriter;

 private:
  void write_lines(std::ostream& out, const std::string& id, const WholeRecording& recording) override {
    std::vector<Turn> turns = recording.turns;
    std::ranges::stable_sort(turns, {}, [](const Turn& turn) { return turn.time.begin; });
    for (const Turn& turn : turns) {
      out << "SPEAKER " << id << " 1 " << start_and_duration(turn.time.begin, turn.time.end) << " <NA> <NA> "
          << as_one_field(turn.speaker) << " <NA> <NA>\n";
    }
  }
};

}  // namespace

std::unique_ptr<ResultWriter> make_ctm_writer(const Destination& destination) {
  return std::make_unique<CtmWriter>(destination);
}

std::unique_ptr<ResultWriter> make_rttm_writer(const Destination& destination) {
  return std::make_unique<RttmWriter>(destination);
}

}  // namespace zoo::asr
