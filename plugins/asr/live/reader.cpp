#include "plugins/asr/live/reader.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/accounts.h"
#include "plugins/asr/live/agreement.h"
#include "plugins/asr/live/feed.h"
#include "plugins/asr/live/writer.h"
#include "plugins/asr/settings.h"
#include "plugins/asr/text.h"
#include "plugins/asr/voice/detector.h"
#include "plugins/asr/voice/loudness.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

// In seconds.
constexpr double frame_length = static_cast<double>(VoiceDetector::frame_samples) / sample_rate;
constexpr double lead_in = 0.3;
constexpr double least_speech = 0.12;
constexpr double final_pause = 0.5;
constexpr double final_pause_when_behind = 2;
/// Unbroken speech is cut back from the first of these to the second, since each word costs time in each
/// step.
constexpr double most_context = 10;
constexpr double least_context = 5;

/// A second or two of speech are too little to tell its language for good.
constexpr int votes_for_language = 3;

/// An untimed phrase counts as one word.
std::vector<Word> words_heard(const Recognition& heard, const Interval& time) {
  std::vector<Word> words;
  for (const Phrase& phrase : heard.phrases) {
    const std::size_t first = words.size();
    words.insert(words.end(), phrase.words.begin(), phrase.words.end());
    if (phrase.words.empty()) words.push_back({phrase.begin, phrase.end, phrase.text});
    std::string& text = words[first].text;
    if (!text.starts_with(' ')) text.insert(0, blank_between(".", text));
  }
  for (Word& word : words) {
    word.begin = std::min(time.begin + word.begin, time.end);
    word.end = std::min(time.begin + word.end, time.end);
  }
  return words;
}

class LiveReader : public ItemReader {
 public:
  LiveReader(const InputFile& input, const Listener& listener, const Settings& settings)
      : _listener(listener),
        _live(read_settings<LiveSettings>(settings)),
        _options(listener.transcriber->options_for({})),
        _keeps_language(read_settings<DecodeSettings>(settings).language != "detect" &&
                        !listener.cutting.cuts_at_every_pause),
        _accounts(input.name),
        _feed(input, _live) {
    _options.has_word_times = read_settings<ModelSettings>(settings).can_time_words();
  }

  std::optional<Item> next() override {
    if (_has_ended) {
      _feed.raise();
      _accounts.use({.heard = now()});
      _doubtful.report("the model", "repeated itself or did not come to an end, so check its text", "line");
      return std::nullopt;
    }
    while (listen()) {
      if (!_speech) continue;
      const double backlog = _feed.backlog();
      const double pause = backlog > _live.step ? final_pause_when_behind : final_pause;
      if (now() - _speech->end >= pause || room() < frame_length) {
        if (_speech->end - _speech->begin >= least_speech) return Item{conclude()};
        _speech.reset();
      } else if (_options.has_word_times && now() >= _next_step &&
                 (backlog < frame_length + (_live.step / 4) || room() < _live.step)) {
        return Item{step()};
      }
    }
    _has_ended = true;
    return Item{_speech ? conclude() : LivePiece{.seconds = now()}};
  }

  bool is_ready() override { return false; }

 private:
  double begin() const { return seconds_in(_dropped); }
  double now() const { return seconds_in(_dropped + _samples.size()); }
  double room() const { return _listener.cutting.max_seconds - seconds_in(_samples.size()); }

  void drop_before(double time) {
    const auto count = std::llround(std::clamp(time - begin(), 0.0, now() - begin()) * sample_rate);
    _samples.erase(_samples.begin(), _samples.begin() + count);
    _dropped += count;
  }

  /// Takes in a frame. False at the end of the input.
  bool listen() {
    if (!_speech) drop_before(now() - lead_in);
    const double before = now();
    const std::vector<float> frame = _feed.take(VoiceDetector::frame_samples);
    _samples.insert(_samples.end(), frame.begin(), frame.end());
    if (frame.size() < VoiceDetector::frame_samples) return false;
    if (!is_voiced(frame, /*follows_voice=*/_speech && _speech->end >= before)) return true;
    if (!_speech) {
      _speech = Interval{before};
      // An earlier step could make nothing final.
      _next_step = before + std::min(2 * _live.step, _live.patience);
    }
    _speech->end = now();
    return true;
  }

  bool is_voiced(const std::vector<float>& frame, bool follows_voice) {
    if (_listener.cutting.detection == Detection::Never) return true;
    std::vector<float> probabilities;
    _detector.listen(frame, probabilities);
    return probabilities.at(0) >=
           _listener.cutting.voice_threshold * (follows_voice ? VoiceDetector::hysteresis : 1);
  }

  Recognition hear() {
    Excerpt excerpt{.samples = _samples, .options = _options};
    if (_listener.cutting.detection != Detection::Never) {
      even_out(excerpt.samples, std::vector{Interval{0, now() - begin()}}, usual_speech_level);
    }
    Recognition heard = _listener.transcribe(std::vector<const Excerpt*>{&excerpt}).at(0).heard;
    if (!heard.language.empty() && _keeps_language) {
      _votes = heard.language == _language ? _votes + 1 : 1;
      _language = heard.language;
      if (_votes == votes_for_language) _options.language = _language;
    }
    return heard;
  }

  /// In the midst of speech.
  LivePiece step() {
    if (now() - _next_step > _live.step / 2) {
      warn(
          "the model falls behind, so it takes longer steps and words come later. Try --precision int8, "
          "--decode.beam_size 1 or a smaller model.");
    }
    _next_step = now() + _live.step - (frame_length / 2);
    const Recognition heard = hear();
    LivePiece piece{.language = heard.language, .seconds = now()};
    if (!heard.is_doubtful) {
      piece.words =
          _agreement.settle(words_heard(heard, {begin(), now()}), now() + _live.step - _live.patience);
    }
    const double most =
        std::min(most_context, _listener.cutting.max_seconds - _live.step - (2 * frame_length));
    if (now() - begin() > most) drop_before(_agreement.cut_near(now() - std::min(most, least_context)));
    return piece;
  }

  /// At a pause, or when the model can hear no more at once.
  LivePiece conclude() {
    const Recognition heard = hear();
    if (heard.is_doubtful) _doubtful.add([&] { return cat("from ", std::llround(begin()), " s"); });
    LivePiece piece{_agreement.settle(words_heard(heard, {begin(), now()}), HUGE_VAL), heard.language,
                    /*ends_in_pause=*/true, now()};
    if (_speech) drop_before(_speech->end);
    _speech.reset();
    _agreement = {};
    return piece;
  }

  const Listener& _listener;
  LiveSettings _live;
  TranscriptionOptions _options;
  bool _keeps_language;
  AudioAccounts _accounts;
  Feed _feed;
  bool _has_ended = false;

  VoiceDetector _detector;
  std::vector<float> _samples;
  std::size_t _dropped = 0;
  std::optional<Interval> _speech;  // From the first voiced frame since a pause to the latest.
  double _next_step = 0;

  Agreement _agreement;
  std::string _language;
  int _votes = 0;  // For it, in a row.
  Tally _doubtful;
};

}  // namespace

std::unique_ptr<ItemReader> open_live(const InputFile& input, const Listener& listener,
                                      const Settings& settings) {
  return std::make_unique<LiveReader>(input, listener, settings);
}

}  // namespace zoo::asr
