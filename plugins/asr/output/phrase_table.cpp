#include "plugins/asr/output/formats.h"
#include "plugins/asr/output/transcript_writer.h"

namespace zoo::asr {
namespace {

class PhraseTableWriter : public TranscriptWriter {
 public:
  explicit PhraseTableWriter(std::ostream& out)
      : _sink(records::open_sink(out, ".tsv",
                                 {{"start", records::Type::Real},
                                  {"end", records::Type::Real},
                                  {"text"},
                                  {"speaker"},
                                  {"language"},
                                  {"id"},
                                  {"path"},
                                  {"error"}})) {}

 private:
  void end_recording(const WholeRecording& recording, const Transcript& /*last*/) override {
    const auto add_row = [&](records::Row row) {
      row.insert(row.end(), {recording.id, recording.path, recording.failure});
      _sink->add(row);
    };
    for (const PlacedPhrase& phrase : recording.phrases) {
      add_row({to_thousandths(phrase.begin), to_thousandths(phrase.end), phrase.text, phrase.speaker,
               phrase.language});
    }
    if (recording.phrases.empty()) add_row(records::Row(5));  // So that no recording is missing.
    _sink->flush();
  }

  void end_output() override { _sink->finish(); }

  std::unique_ptr<records::Sink> _sink;
};

}  // namespace

std::unique_ptr<ResultWriter> make_phrase_table_writer(const Destination& destination) {
  return std::make_unique<PhraseTableWriter>(destination.stream);
}

}  // namespace zoo::asr
