#include "plugins/asr/writer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "plugins/asr/output/formats.h"
#include "plugins/asr/output/transcript_writer.h"
#include "plugins/asr/text.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

class PlainLineWriter : public TranscriptWriter {
 public:
  explicit PlainLineWriter(std::ostream& out) : _out(out) {}

 private:
  void add(PlacedPhrase phrase, const Transcript& /*part*/, WholeRecording& /*recording*/) override {
    if (std::exchange(_speaker, phrase.speaker) != phrase.speaker && !phrase.speaker.empty()) {
      _out << (_last_phrase.empty() ? "" : " ") << _speaker << ": " << phrase.text;
    } else {
      _out << blank_between(_last_phrase, phrase.text) << phrase.text;
    }
    _last_phrase = std::move(phrase.text);
  }

  void end_recording(const WholeRecording& /*recording*/, const Transcript& /*last*/) override {
    _out << '\n';
    _last_phrase.clear();
    _speaker.clear();
  }

  std::ostream& _out;
  std::string _last_phrase;
  std::string _speaker;
};

/// What a format asks of the model, beside the times of phrases.
enum class Need : std::uint8_t { Nothing, WordTimes, Speakers };

struct OutputFormat {
  const char* extension;
  Need need;
  std::unique_ptr<ResultWriter> (*make_writer)(const Destination&);  ///< Null for subtitles.
};

constexpr std::array all_formats{OutputFormat{".srt", Need::WordTimes, nullptr},
                                 OutputFormat{".vtt", Need::WordTimes, nullptr},
                                 OutputFormat{".tsv", Need::Nothing, make_phrase_table_writer},
                                 OutputFormat{".ctm", Need::WordTimes, make_ctm_writer},
                                 OutputFormat{".textgrid", Need::WordTimes, make_text_grid_writer},
                                 OutputFormat{".rttm", Need::Speakers, make_rttm_writer}};

const OutputFormat* format_of(const std::string& extension) {
  const auto* found = std::ranges::find(all_formats, fold(extension), &OutputFormat::extension);
  return found == all_formats.end() ? nullptr : found;
}

bool format_needs(const std::string& extension, Need need) {
  const OutputFormat* format = format_of(extension);
  return format != nullptr && format->need == need;
}

}  // namespace

std::vector<std::string> output_formats() {
  std::vector<std::string> extensions(all_formats.size());
  std::ranges::transform(all_formats, extensions.begin(), &OutputFormat::extension);
  return extensions;
}

bool are_subtitles(const std::string& extension) {
  const OutputFormat* format = format_of(extension);
  return format != nullptr && format->make_writer == nullptr;
}

bool needs_phrase_times(const std::string& extension) {
  return format_of(extension) != nullptr;
}

bool needs_word_times(const std::string& extension) {
  return format_needs(extension, Need::WordTimes);
}

bool needs_speakers(const std::string& extension) {
  return format_needs(extension, Need::Speakers);
}

std::unique_ptr<ResultWriter> make_writer(const Destination& destination, const Settings& settings) {
  const OutputFormat* format = format_of(destination.extension);
  if (format == nullptr) return std::make_unique<PlainLineWriter>(destination.stream);
  if (format->make_writer != nullptr) return format->make_writer(destination);
  return make_subtitle_writer(destination, read_settings<SubtitleSettings>(settings));
}

}  // namespace zoo::asr
