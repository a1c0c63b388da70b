#include <cmath>
#include <utility>

#include "plugins/asr/output/transcript_writer.h"
#include "plugins/asr/text.h"
#include "plugins/asr/writer.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

records::Value unless_empty(const auto& cell) {
  return cell.empty() ? records::Value() : records::Value(cell);
}

records::Row words_row(const std::vector<Word>& words) {
  records::Row rows;
  rows.reserve(words.size());
  for (const Word& word : words) {
    rows.emplace_back(records::Row{trim(word.text), to_thousandths(word.begin), to_thousandths(word.end),
                                   to_thousandths(word.probability)});
  }
  return rows;
}

records::Row turns_row(const std::vector<Turn>& turns) {
  records::Row rows;
  rows.reserve(turns.size());
  for (const Turn& turn : turns) {
    rows.emplace_back(
        records::Row{to_thousandths(turn.time.begin), to_thousandths(turn.time.end), turn.speaker});
  }
  return rows;
}

records::Row segment_row(const PlacedPhrase& phrase, const Transcript& part,
                         const WholeRecording& recording) {
  const Decoding& decoding = phrase.decoding;
  records::Row segment{to_thousandths(phrase.begin), to_thousandths(phrase.end), phrase.text, phrase.tokens,
                       part.heard.is_doubtful ? records::Value(true) : records::Value()};
  // The first is in Whisper's frames.
  for (const records::Value& figure : records::Row{
           std::llround(100 * (part.begin + decoding.begin)), to_thousandths(decoding.temperature),
           decoding.mean_log_probability, decoding.compression_ratio, decoding.no_speech_probability}) {
    segment.push_back(part.verbose_language ? figure : records::Value());
  }
  segment.insert(segment.end(),
                 {unless_empty(words_row(phrase.words)), unless_empty(phrase.speaker),
                  phrase.language == recording.language ? records::Value() : unless_empty(phrase.language)});
  return segment;
}

/// Segments go into their column as they come, where they take a fraction of the memory of Values.
class TranscriptRecorder : public TranscriptWriter {
 public:
  explicit TranscriptRecorder(records::Sink& sink) : _sink(sink) {}

 private:
  static constexpr std::size_t segments_column = 2;

  void add(PlacedPhrase phrase, const Transcript& part, WholeRecording& recording) override {
    (_text += blank_between(_text, phrase.text)) += phrase.text;
    _sink.column(segments_column).children[0].add(segment_row(phrase, part, recording));
  }

  void end_recording(const WholeRecording& recording, const Transcript& last) override {
    std::size_t column = 0;
    const auto put = [&](const records::Value& value) { _sink.column(column++).add(value); };
    put(recording.id);
    put(std::exchange(_text, ""));
    _sink.column(column++).end_cell();
    put(to_thousandths(recording.span().end - recording.span().begin));
    put(recording.language.empty() ? records::Value(last.verbose_language)
                                   : records::Value(recording.language));
    put(unless_empty(recording.failure));
    put(unless_empty(recording.path));
    put(unless_empty(turns_row(recording.turns)));
    _sink.end_row();
  }

  records::Sink& _sink;
  std::string _text;
};

}  // namespace

records::Schema result_fields() {
  using records::Field;
  using records::Type;
  const auto optional_list = [](const char* name, records::Schema members) {
    Field list = Field::list(name, std::move(members));
    list.is_optional = true;
    return list;
  };
  const Field start{"start", Type::Real};
  const Field end{"end", Type::Real};
  return {
      {"id"},
      {"text"},
      Field::list("segments", {start,
                               end,
                               {"text"},
                               Field::list("tokens", Type::Integer),
                               Field::optional("doubtful", Type::Boolean),
                               Field::optional("seek", Type::Integer),
                               Field::optional("temperature", Type::Real),
                               Field::optional("avg_logprob", Type::Real),
                               Field::optional("compression_ratio", Type::Real),
                               Field::optional("no_speech_prob", Type::Real),
                               optional_list("words", {{"word"}, start, end, {"probability", Type::Real}}),
                               Field::optional("speaker", Type::Text),
                               Field::optional("language", Type::Text)}),
      {"duration", Type::Real},
      Field::optional("language", Type::Text),
      Field::optional("error", Type::Text),
      Field::optional("path", Type::Text),
      optional_list("turns", {start, end, {"speaker"}})};
}

std::unique_ptr<ResultWriter> make_recorder(records::Sink& sink) {
  return std::make_unique<TranscriptRecorder>(sink);
}

}  // namespace zoo::asr
