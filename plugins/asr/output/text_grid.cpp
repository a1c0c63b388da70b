#include <algorithm>
#include <map>

#include "plugins/asr/output/formats.h"
#include "plugins/asr/output/pieces.h"
#include "plugins/asr/output/transcript_writer.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::asr {
namespace {

std::string in_praat_quotes(std::string_view text) {
  return cat('"', join(split(tidy(text), '"'), "\"\""), '"');
}

/// Praat's intervals cover all of the time, and none is without length. Times are in milliseconds.
class IntervalTier {
 public:
  void add(double begin, double end, std::string text) {
    fill_to(to_milliseconds(begin));
    _intervals.emplace_back(std::max(to_milliseconds(end), this->end() + 1), std::move(text));
  }

  void fill_to(std::int64_t time) {
    if (time > end()) _intervals.emplace_back(time, "");
  }

  std::int64_t end() const { return _intervals.empty() ? 0 : _intervals.back().first; }

  void write(std::ostream& out, int number, const std::string& name) const {
    out << "    item [" << number
        << "]:\n        class = \"IntervalTier\" \n        name = " << in_praat_quotes(name)
        << " \n        xmin = 0 \n        xmax = " << spell_seconds(end())
        << " \n        intervals: size = " << _intervals.size() << " \n";
    for (std::size_t i = 0; i < _intervals.size(); ++i) {
      out << "        intervals [" << i + 1 << "]:\n"
          << "            xmin = " << spell_seconds(i == 0 ? 0 : _intervals[i - 1].first) << " \n"
          << "            xmax = " << spell_seconds(_intervals[i].first) << " \n"
          << "            text = " << in_praat_quotes(_intervals[i].second) << " \n";
    }
  }

 private:
  std::vector<std::pair<std::int64_t, std::string>> _intervals;  // The end of each, and its text.
};

class TextGridWriter : public TranscriptWriter {
 public:
  explicit TextGridWriter(const Destination& destination) : _out(destination.stream) {
    refuse_second_recording(destination);
  }

 private:
  std::map<std::string, IntervalTier> tiers_of(const WholeRecording& recording) {
    if (recording.phrases.empty()) return {{"phrases", IntervalTier()}, {"words", IntervalTier()}};
    std::map<std::string, IntervalTier> tiers;
    for (const PlacedPhrase& phrase : recording.phrases) {
      const std::string owner = phrase.speaker.empty() ? "" : phrase.speaker + " - ";
      tiers[owner + "phrases"].add(phrase.begin, phrase.end, phrase.text);
      IntervalTier& words = tiers[owner + "words"];
      for (const Word& word : _estimator.timed_words(phrase, recording.id)) {
        words.add(word.begin, word.end, word.text);
      }
    }
    return tiers;
  }

  void end_recording(const WholeRecording& recording, const Transcript& /*last*/) override {
    std::map<std::string, IntervalTier> tiers = tiers_of(recording);
    std::int64_t end = std::max<std::int64_t>(to_milliseconds(recording.span().end), 1);
    for (const auto& [name, tier] : tiers) end = std::max(end, tier.end());
    _out << "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0 \nxmax = "
         << spell_seconds(end) << " \ntiers? <exists> \nsize = " << tiers.size() << " \nitem []: \n";
    for (int number = 0; auto& [name, tier] : tiers) {
      tier.fill_to(end);
      tier.write(_out, ++number, name);
    }
  }

  void end_output() override { _estimator.report(); }

  std::ostream& _out;
  WordEstimator _estimator;
};

}  // namespace

std::unique_ptr<ResultWriter> make_text_grid_writer(const Destination& destination) {
  return std::make_unique<TextGridWriter>(destination);
}

}  // namespace zoo::asr
