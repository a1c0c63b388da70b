#include "plugins/asr/writer.h"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <set>

#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

using Json = nlohmann::ordered_json;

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
    if (!part.failure.empty()) _unreadable.add([&] { return part.failure; });
    if (part.heard.is_doubtful) {
      _doubtful.add([&] { return cat(quote(part.id), " from ", std::llround(part.begin), " s"); });
    }
    for (const Phrase& phrase : part.heard.phrases) {
      add({std::min(part.begin + phrase.begin, part.end), std::min(part.begin + phrase.end, part.end),
           phrase.text, phrase.tokens});
    }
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
      if (!_language.empty()) line["language"] = _language;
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
    _unreadable.report("the audio", "could not be read, so its text is empty or ends early", "recording");
    if (_unreadable.count() == _recordings && _recordings > 0) {
      throw InputError("no recording could be read.");
    }
  }

  std::string describe(std::int64_t /*items*/) const override {
    return cat(
        count_of(_recordings, "transcript"), " of ", with_commas(std::llround(_seconds)), " s of audio",
        _languages.empty() ? "" : cat(" (language: ", join({_languages.begin(), _languages.end()}), ')'));
  }

 private:
  void add(const Phrase& part) {
    const char* separator = _cues++ == 0 ? "" : " ";
    if (_format == ".srt") {
      _out << _cues << '\n'
           << timestamp(part.begin, ',') << " --> " << timestamp(part.end, ',') << '\n'
           << part.text << "\n\n";
    } else if (_format == ".vtt") {
      _out << timestamp(part.begin, '.') << " --> " << timestamp(part.end, '.') << '\n'
           << escape_markup(part.text) << "\n\n";
    } else if (_format == ".jsonl") {
      _text += separator + part.text;
      _segments.push_back({{"start", std::round(1000 * part.begin) / 1000},
                           {"end", std::round(1000 * part.end) / 1000},
                           {"text", part.text},
                           {"tokens", part.tokens}});
    } else {
      _out << separator << part.text;
    }
  }

  std::ostream& _out;
  std::string _format;
  std::string _text;
  Json _segments = Json::array();
  std::int64_t _cues = 0;
  std::int64_t _recordings = 0;
  double _seconds = 0;
  double _duration = 0;  // Of this recording, as is `_language`.
  std::string _language;
  std::set<std::string> _languages;
  Tally _unreadable;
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
