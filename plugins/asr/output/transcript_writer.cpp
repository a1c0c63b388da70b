#include "plugins/asr/output/transcript_writer.h"

#include <cmath>

#include "zoo/error.h"
#include "zoo/sources.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

constexpr std::size_t most_failures_named = 20;

}  // namespace

void TranscriptWriter::refuse_second_recording(const Destination& destination) {
  if (is_cut_by_source(destination)) return;
  _why_no_second = cat("a ", destination.extension, " file holds one recording. Write a file for each, with ",
                       "-o 'FOLDER/*", destination.extension, "', or one table, such as .tsv or .jsonl.");
}

void TranscriptWriter::add(PlacedPhrase phrase, const Transcript& /*part*/, WholeRecording& recording) {
  phrase.tokens = std::vector<Token>();
  recording.phrases.push_back(std::move(phrase));
}

void TranscriptWriter::write(const std::any& result) {
  const auto& part = std::any_cast<const Transcript&>(result);
  if (_recordings > 0 && !_why_no_second.empty()) throw InputError(_why_no_second);
  if (part.heard.is_doubtful) {
    _doubtful.add([&] { return cat(quote(part.id), " from ", std::llround(part.begin), " s"); });
  }
  if (!part.heard.language.empty()) _languages.insert(part.heard.language);
  _recording.extend(part);
  for (const Phrase& phrase : part.heard.phrases) add(PlacedPhrase(phrase, part), part, _recording);
  if (!part.is_last) return;

  const WholeRecording recording = std::exchange(_recording, {});
  ++_recordings;
  _seconds += recording.span().end - recording.span().begin;
  _unreadable += part.is_unreadable && !recording.heard ? 1 : 0;
  if (!recording.failure.empty()) _failures.push_back(recording.failure);
  end_recording(recording, part);
}

void TranscriptWriter::finish() {
  end_output();
  _doubtful.report("the model", "repeated itself or did not come to an end, so check its text", "window");
  if (_failures.empty()) return;
  const std::string faults = join(_failures, "\n  ", most_failures_named);
  if (_unreadable == _recordings) throw InputError("no recording could be read:\n  " + faults);
  throw PartialResult(cat(_recordings == 1 ? "the transcript lacks what could not be read"
                                           : cat(_failures.size(), " of the ", _recordings,
                                                 " transcripts lack what could not be read"),
                          ". All the rest was heard.\n  ", faults));
}

std::string TranscriptWriter::describe(std::int64_t /*items*/) const {
  return cat(
      count_of(_recordings, "transcript"), " of ", with_commas(std::llround(_seconds)), " s of audio",
      _languages.empty() ? "" : cat(" (language: ", join({_languages.begin(), _languages.end()}), ')'));
}

}  // namespace zoo::asr
