#include "plugins/asr/speakers/channels.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "plugins/asr/speakers/voiceprints.h"

namespace zoo::asr {
namespace {

constexpr std::size_t muting_step = sample_rate / 100;

// In seconds.
constexpr double least_own_speech = 0.2;
constexpr double own_speech_margin = 0.2;

bool is_crosstalk_at(double time, const SpeakerChannel& channel) {
  const auto frame = static_cast<std::size_t>(time * SpeakerChannel::frames_per_second);
  return frame < channel.is_crosstalk.size() && channel.is_crosstalk[frame];
}

/// Takes the crosstalk out of the transcript's speech. False if it had none.
bool keep_own_speech(Transcript& transcript, const SpeakerChannel& channel) {
  bool has_crosstalk = false;
  std::vector<Interval> own;
  for (const auto [begin, end] : transcript.speech) {
    own.push_back({begin, begin});
    while (own.back().end < end) {
      const double next = std::min(own.back().end + seconds_in(muting_step), end);
      if (is_crosstalk_at(transcript.begin + own.back().end, channel)) {
        has_crosstalk = true;
        if (own.back().end > own.back().begin) own.emplace_back();
        own.back().begin = next;
      }
      own.back().end = next;
    }
  }
  if (!has_crosstalk) return false;
  std::erase_if(own, [](const Interval& time) { return time.end - time.begin < least_own_speech; });
  transcript.speech = std::move(own);
  return true;
}

/// Leaves only the transcript's speech among the samples: in one piece, unless the model `takes_pieces`.
void cut_to_speech(Excerpt& excerpt, bool takes_pieces) {
  std::vector<Interval> pieces;
  for (const Interval& time : excerpt.transcript.speech) {
    if (pieces.empty() || (takes_pieces && time.begin - pieces.back().end > 2 * own_speech_margin)) {
      pieces.push_back(time);
    }
    pieces.back().end = time.end;
  }
  std::vector<float> samples;
  std::vector<Splice> splices;
  splices.reserve(pieces.size());
  const auto margin = static_cast<std::size_t>(own_speech_margin * sample_rate);
  for (const Interval& piece : pieces) {
    const std::size_t first = sample_of(excerpt, piece.begin);
    const std::size_t before = std::min(first, margin);
    const auto sound = std::span(excerpt.samples)
                           .first(std::min(sample_of(excerpt, piece.end) + margin, excerpt.samples.size()))
                           .subspan(first - before);
    const double delay = piece.begin - seconds_in(samples.size() + before);
    splices.push_back({seconds_in(samples.size()), {piece.begin - delay, piece.end - delay}, delay});
    samples.insert(samples.end(), sound.begin(), sound.end());
  }
  excerpt.samples = std::move(samples);
  excerpt.splices = std::move(splices);
}

void remove_crosstalk(Excerpt& excerpt, const SpeakerChannel& channel, bool takes_pieces) {
  for (std::size_t start = 0; start < excerpt.samples.size(); start += muting_step) {
    if (!is_crosstalk_at(excerpt.transcript.begin + excerpt.time_of(seconds_in(start)), channel)) continue;
    std::fill_n(&excerpt.samples[start], std::min(muting_step, excerpt.samples.size() - start), 0.0F);
  }
  if (keep_own_speech(excerpt.transcript, channel)) cut_to_speech(excerpt, takes_pieces);
}

}  // namespace

ChannelSplitter::ChannelSplitter(const Listener& listener, Clip clip, std::string name,
                                 std::vector<SpeakerChannel> channels, bool finds_speech)
    : _listener(&listener),
      _clip(std::move(clip)),
      _name(std::move(name)),
      _channels(std::move(channels)),
      _finds_speech(finds_speech),
      _splitter(open()) {}

Splitter ChannelSplitter::open() const {
  Clip clip = _clip;
  if (!_channels.empty()) clip.channel = _channels[_current].number;
  Cutting cutting = _listener->cutting;
  if (!_finds_speech || cutting.detection != Detection::WhenLong) return _listener->open(clip, _name);
  cutting.detection = Detection::Always;
  return Splitter(VoiceSplitter(clip, _name, cutting));
}

Excerpt ChannelSplitter::next(const TranscriptionOptions& options) {
  Excerpt excerpt = _listener->next(_splitter, options);
  if (_channels.empty()) return excerpt;
  excerpt.transcript.channel = _channels[_current].number;
  remove_crosstalk(excerpt, _channels[_current], _listener->cutting.fills_windows);
  if (excerpt.transcript.is_last && _current + 1 < _channels.size()) {
    excerpt.transcript.is_last = false;
    ++_current;
    _splitter = open();
  }
  return excerpt;
}

}  // namespace zoo::asr
