#include "plugins/asr/speakers/labeller.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/speakers/diarizer.h"
#include "plugins/asr/speakers/turns.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

std::string name_of_channel(int channel) {
  return cat("channel_", channel + 1);
}

class Labeller : public ResultWriter {
 public:
  Labeller(std::unique_ptr<ResultWriter> writer, std::optional<int> speakers)
      : _writer(std::move(writer)), _speakers(speakers) {}

  void write(const std::any& result) override {
    Transcript& part = _parts.emplace_back(std::any_cast<const Transcript&>(result));
    const auto place = [&](const Interval& time) {
      return Interval{part.begin + time.begin, part.begin + time.end};
    };
    for (const Voiceprint& print : std::exchange(part.voiceprints, {})) {
      _diarizer.add({place(print.time), print.embedding});
    }
    for (const Interval& time : std::exchange(part.speech, {})) {
      if (part.channel) add_turn(_channels_turns, {place(time), name_of_channel(*part.channel)});
    }
    require_memory(_parts.size() * sizeof(Transcript));
    if (!part.is_last) return;

    std::vector<Turn> turns = std::exchange(_channels_turns, {});
    std::ranges::stable_sort(turns, {}, [](const Turn& turn) { return turn.time.begin; });
    if (turns.empty()) turns = std::exchange(_diarizer, Diarizer()).turns(_speakers);
    Transcript last = summarise(turns);
    write_phrases(turns);
    _parts.clear();
    _writer->write(std::move(last));
  }

  void finish() override { _writer->finish(); }
  bool needs_all() const override { return _writer->needs_all(); }
  std::string describe(std::int64_t items) const override { return _writer->describe(items); }
  void published(const std::filesystem::path& file) override { _writer->published(file); }

 private:
  Transcript summarise(const std::vector<Turn>& turns) const {
    Transcript whole = _parts.back();
    whole.heard = {};
    whole.begin = _parts.front().begin;
    for (const Transcript& part : _parts) {
      whole.end = std::max(whole.end, part.end);
      if (whole.heard.language.empty()) whole.heard.language = part.heard.language;
    }
    whole.turns.reserve(turns.size());
    for (const auto& [time, speaker] : turns) {
      whole.turns.push_back({{time.begin - whole.begin, time.end - whole.begin}, speaker});
    }
    return whole;
  }

  void write_phrases(const std::vector<Turn>& turns) {
    // Each with its part. The key never falls within a channel, whose text thus keeps its order.
    std::multimap<double, std::pair<std::size_t, Phrase>> phrases;
    double latest = 0;
    for (std::size_t i = 0; i < _parts.size(); ++i) {
      Transcript& part = _parts[i];
      if (i > 0 && part.channel != _parts[i - 1].channel) latest = 0;
      for (Phrase& phrase : std::exchange(part.heard.phrases, {})) {
        latest = std::max(latest, part.begin + phrase.begin);
        phrase.end = std::min(phrase.end, part.end - part.begin);
        phrases.emplace(latest, std::pair(i, std::move(phrase)));
      }
      part.is_last = false;
    }
    for (auto next = phrases.begin(); next != phrases.end();) {
      const std::size_t source = next->second.first;
      Transcript run = _parts[source];
      for (; next != phrases.end() && next->second.first == source; next = phrases.erase(next)) {
        Phrase& phrase = next->second.second;
        if (run.channel) phrase.speaker = name_of_channel(*run.channel);
        const std::vector<Phrase> pieces =
            run.channel ? std::vector{phrase} : part_by_speaker(std::move(phrase), run.begin, turns);
        run.heard.phrases.insert(run.heard.phrases.end(), pieces.begin(), pieces.end());
      }
      _writer->write(std::move(run));
    }
  }

  std::unique_ptr<ResultWriter> _writer;
  std::optional<int> _speakers;
  std::vector<Transcript> _parts;  // Of this recording, as are the next two.
  std::vector<Turn> _channels_turns;
  Diarizer _diarizer;
};

}  // namespace

std::unique_ptr<ResultWriter> make_labeller(std::unique_ptr<ResultWriter> writer,
                                            std::optional<int> speakers) {
  return std::make_unique<Labeller>(std::move(writer), speakers);
}

}  // namespace zoo::asr
