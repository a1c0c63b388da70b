#include "plugins/asr/writer.h"

#include <cmath>
#include <iomanip>
#include <set>

#include "plugins/asr/text.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

constexpr std::size_t most_failures_named = 20;

std::string timestamp(double seconds, char decimal_mark) {
  const std::int64_t ms = std::llround(1000 * seconds);
  return cat(std::setfill('0'), std::setw(2), ms / 3'600'000, ':', std::setw(2), ms / 60'000 % 60, ':',
             std::setw(2), ms / 1000 % 60, decimal_mark, std::setw(3), ms % 1000);
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const std::size_t special = std::string_view("&<>").find(c);
    escaped +=
        special == std::string_view::npos ? std::string(1, c) : std::array{"&amp;", "&lt;", "&gt;"}[special];
  }
  return escaped;
}

double to_thousandths(double value) {
  return std::round(1000 * value) / 1000;
}

records::Value unless_empty(const std::string& text) {
  return text.empty() ? records::Value() : records::Value(text);
}

records::Row segment_of(const Phrase& phrase, double begin, double end, const Transcript& part) {
  const Decoding& decoding = phrase.decoding;
  records::Row segment{to_thousandths(begin), to_thousandths(end), phrase.text, phrase.tokens,
                       part.heard.is_doubtful ? records::Value(true) : records::Value()};
  // The first is in Whisper's frames.
  for (const records::Value& figure : records::Row{
           std::llround(100 * (part.begin + decoding.begin)), to_thousandths(decoding.temperature),
           decoding.mean_log_probability, decoding.compression_ratio, decoding.no_speech_probability}) {
    segment.push_back(part.verbose_language ? figure : records::Value());
  }
  return segment;
}

/// It has either a stream or a sink.
class TranscriptWriter : public ResultWriter {
 public:
  explicit TranscriptWriter(records::Sink& sink) : _sink(&sink) {}
  explicit TranscriptWriter(const Destination& destination)
      : _out(&destination.stream), _format(fold(destination.extension)) {
    if (_format == ".vtt") *_out << "WEBVTT\n\n";
  }

  void write(const std::any& result) override {
    const auto& part = std::any_cast<const Transcript&>(result);
    if (are_subtitles(_format) && _recordings > 0) {
      throw InputError("subtitles hold one recording. Give one at a time, or write .jsonl.");
    }
    if (!part.failure.empty()) _failures.push_back(part.failure);
    _unreadable += part.is_unreadable ? 1 : 0;
    if (part.heard.is_doubtful) {
      _doubtful.add([&] { return cat(quote(part.id), " from ", std::llround(part.begin), " s"); });
    }
    for (const Phrase& phrase : part.heard.phrases) add(phrase, part);
    if (_language.empty()) _language = part.heard.language;
    _seconds += part.end - part.begin;
    _duration += part.end - part.begin;
    if (!part.is_last) return;

    ++_recordings;
    if (_sink != nullptr) {
      _sink->add({part.id, _text, _segments, to_thousandths(_duration),
                  _language.empty() ? records::Value(part.verbose_language) : records::Value(_language),
                  unless_empty(part.failure)});
    } else if (!are_subtitles(_format)) {
      *_out << '\n';
    }
    if (!_language.empty()) _languages.insert(std::exchange(_language, ""));
    _duration = 0;
    _text.clear();
    _segments.clear();
    _cues = 0;
  }

  void finish() override {
    _doubtful.report("the model", "repeated itself or did not come to an end, so check its text", "window");
    if (_failures.empty()) return;
    const std::string faults = join(_failures, "\n  ", most_failures_named);
    if (_unreadable == _recordings) throw InputError("no recording could be read:\n  " + faults);
    throw PartialResult(cat(_recordings == 1 ? "the transcript lacks what could not be read"
                                             : cat(_failures.size(), " of the ", _recordings,
                                                   " transcripts lack what could not be read"),
                            ". All the rest is written.\n  ", faults));
  }

  std::string describe(std::int64_t /*items*/) const override {
    return cat(
        count_of(_recordings, "transcript"), " of ", with_commas(std::llround(_seconds)), " s of audio",
        _languages.empty() ? "" : cat(" (language: ", join({_languages.begin(), _languages.end()}), ')'));
  }

 private:
  void add(const Phrase& phrase, const Transcript& part) {
    const double begin = std::min(part.begin + phrase.begin, part.end);
    const double end = std::min(part.begin + phrase.end, part.end);
    if (_format == ".srt") {
      *_out << ++_cues << '\n'
            << timestamp(begin, ',') << " --> " << timestamp(end, ',') << '\n'
            << phrase.text << "\n\n";
    } else if (_format == ".vtt") {
      *_out << timestamp(begin, '.') << " --> " << timestamp(end, '.') << '\n'
            << escape_markup(phrase.text) << "\n\n";
    } else if (_sink != nullptr) {
      _text += blank_between(_text, phrase.text) + phrase.text;
      _segments.emplace_back(segment_of(phrase, begin, end, part));
    } else {
      *_out << blank_between(_text, phrase.text) << phrase.text;
      _text = phrase.text;
    }
  }

  records::Sink* _sink = nullptr;
  std::ostream* _out = nullptr;
  std::string _format;
  std::string _text;  // For a record all of it, and else the last phrase.
  records::Row _segments;
  std::int64_t _cues = 0;
  std::int64_t _recordings = 0;
  double _seconds = 0;
  double _duration = 0;  // Of this recording, as is `_language`.
  std::string _language;
  std::set<std::string> _languages;
  std::vector<std::string> _failures;
  std::int64_t _unreadable = 0;
  Tally _doubtful;
};

}  // namespace

bool are_subtitles(const std::string& extension) {
  return fold(extension) == ".srt" || fold(extension) == ".vtt";
}

records::Schema result_fields() {
  using records::Field;
  using records::Type;
  return {{"id"},
          {"text"},
          Field::list("segments", {{"start", Type::Real},
                                   {"end", Type::Real},
                                   {"text"},
                                   Field::list("tokens", Type::Integer),
                                   Field::optional("doubtful", Type::Boolean),
                                   Field::optional("seek", Type::Integer),
                                   Field::optional("temperature", Type::Real),
                                   Field::optional("avg_logprob", Type::Real),
                                   Field::optional("compression_ratio", Type::Real),
                                   Field::optional("no_speech_prob", Type::Real)}),
          {"duration", Type::Real},
          Field::optional("language", Type::Text),
          Field::optional("error", Type::Text)};
}

std::unique_ptr<ResultWriter> make_recorder(records::Sink& sink) {
  return std::make_unique<TranscriptWriter>(sink);
}

std::unique_ptr<ResultWriter> make_writer(const Destination& destination) {
  return std::make_unique<TranscriptWriter>(destination);
}

}  // namespace zoo::asr
