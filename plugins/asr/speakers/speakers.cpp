#include "plugins/asr/speakers/speakers.h"

#include <utility>
#include <vector>

#include "plugins/asr/speakers/labeller.h"
#include "plugins/asr/speakers/scorer.h"
#include "plugins/asr/speakers/voiceprints.h"
#include "plugins/asr/speakers/weights.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {

Speakers::Speakers(const Settings& settings, bool are_needed)
    : _settings(read_settings<SpeakerSettings>(settings)) {
  if (_settings.method == SpeakerMethod::Channel && settings.has("audio.channel")) {
    throw InputError(settings.locate("audio.channel") +
                     ": cannot go with speakers.by channel, which hears them all.");
  }
  const bool are_asked_for =
      _settings.method ? _settings.method != SpeakerMethod::None : _settings.count.has_value();
  if (are_needed || are_asked_for) turn_on();
}

void Speakers::turn_on() {
  if (_settings.method == SpeakerMethod::None) {
    throw InputError("speakers.by is none, but RTTM says who spoke. Choose voice or channel.");
  }
  _encoder = resemblyzer();
}

ChannelSplitter Speakers::open(const Listener& listener, const Clip& clip, const std::string& name) const {
  std::vector<SpeakerChannel> channels;
  if (_settings.method == SpeakerMethod::Channel) {
    channels = separate_channels(clip, name);
    if (channels.empty()) {
      warn(name, " has one channel, or two that are much alike, so its speakers are told apart by voice.");
    }
  }
  return {listener, clip, name, std::move(channels), are_on()};
}

void Speakers::add_voiceprints(const Excerpt& excerpt, Transcript& transcript) const {
  if (_encoder && !transcript.channel) transcript.voiceprints = voiceprints_of(excerpt, *_encoder);
}

std::unique_ptr<ResultWriter> Speakers::label(std::unique_ptr<ResultWriter> writer) const {
  _settings.refuse_collar();
  return are_on() ? make_labeller(std::move(writer), _settings.count) : std::move(writer);
}

std::unique_ptr<Scorer> Speakers::scorer(const Inputs& inputs) {
  if (!has_turns(_settings, inputs)) return nullptr;
  turn_on();
  return make_turn_scorer(_settings, inputs);
}

}  // namespace zoo::asr
