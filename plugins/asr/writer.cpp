#include "plugins/asr/writer.h"

#include <algorithm>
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
    _out << blank_between(_last_phrase, phrase.text) << phrase.text;
    _last_phrase = std::move(phrase.text);
  }

  void end_recording(const WholeRecording& /*recording*/, const Transcript& /*last*/) override {
    _out << '\n';
    _last_phrase.clear();
  }

  std::ostream& _out;
  std::string _last_phrase;
};

}  // namespace

std::vector<std::string> output_formats() {
  return {".srt", ".vtt", ".tsv", ".ctm", ".textgrid", ".rttm"};
}

bool are_subtitles(const std::string& extension) {
  return fold(extension) == ".srt" || fold(extension) == ".vtt";
}

bool needs_phrase_times(const std::string& extension) {
  return std::ranges::count(output_formats(), fold(extension)) > 0;
}

bool needs_word_times(const std::string& extension) {
  return are_subtitles(extension) || fold(extension) == ".ctm" || fold(extension) == ".textgrid";
}

bool needs_speakers(const std::string& extension) {
  return fold(extension) == ".rttm";
}

std::unique_ptr<ResultWriter> make_writer(const Destination& destination, const Settings& settings) {
  const std::string format = fold(destination.extension);
  if (are_subtitles(format)) {
    return make_subtitle_writer(destination, read_settings<SubtitleSettings>(settings));
  }
  if (format == ".tsv") return make_phrase_table_writer(destination);
  if (format == ".ctm") return make_ctm_writer(destination);
  if (format == ".textgrid") return make_text_grid_writer(destination);
  if (format == ".rttm") return make_rttm_writer(destination);
  return std::make_unique<PlainLineWriter>(destination.stream);
}

}  // namespace zoo::asr
