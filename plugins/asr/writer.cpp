#include "plugins/asr/writer.h"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <set>

#include "plugins/asr/text.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

using Json = nlohmann::ordered_json;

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

Json segment_of(const Phrase& phrase, double begin, double end, const Transcript& part) {
  Json segment{{"start", std::round(1000 * begin) / 1000},
               {"end", std::round(1000 * end) / 1000},
               {"text", phrase.text},
               {"tokens", phrase.tokens}};
  if (part.heard.is_doubtful) segment["doubtful"] = true;
  if (!part.verbose_language) return segment;
  const Decoding& decoding = phrase.decoding;
  segment["seek"] = std::llround(100 * (part.begin + decoding.begin));  // In Whisper's frames.
  segment["temperature"] = std::round(1000 * decoding.temperature) / 1000;
  segment["avg_logprob"] = decoding.mean_log_probability;
  segment["compression_ratio"] = decoding.compression_ratio;
  segment["no_speech_prob"] = decoding.no_speech_probability;
  return segment;
}

class TranscriptWriter : public ResultWriter {
 public:
  explicit TranscriptWriter(const Destination& destination)
      : _out(destination.stream), _format(fold(destination.extension)) {
    if (_format == ".vtt") _out << "WEBVTT\n\n";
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
    if (_format == ".jsonl") {
      Json line{{"id", part.id},
                {"text", _text},
                {"segments", _segments},
                {"duration", std::round(1000 * _duration) / 1000}};
      if (!_language.empty() || part.verbose_language) {
        line["language"] = _language.empty() ? part.verbose_language.value_or("") : _language;
      }
      if (!part.failure.empty()) line["error"] = part.failure;
      _out << line.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
    } else if (!are_subtitles(_format)) {
      _out << '\n';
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
      _out << ++_cues << '\n'
           << timestamp(begin, ',') << " --> " << timestamp(end, ',') << '\n'
           << phrase.text << "\n\n";
    } else if (_format == ".vtt") {
      _out << timestamp(begin, '.') << " --> " << timestamp(end, '.') << '\n'
           << escape_markup(phrase.text) << "\n\n";
    } else if (_format == ".jsonl") {
      _text += blank_between(_text, phrase.text) + phrase.text;
      _segments.push_back(segment_of(phrase, begin, end, part));
    } else {
      _out << blank_between(_text, phrase.text) << phrase.text;
      _text = phrase.text;
    }
  }

  std::ostream& _out;
  std::string _format;
  std::string _text;  // For JSON all of it, and else the last phrase.
  Json _segments = Json::array();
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

std::unique_ptr<ResultWriter> make_writer(const Destination& destination) {
  return std::make_unique<TranscriptWriter>(destination);
}

}  // namespace zoo::asr
