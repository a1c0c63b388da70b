#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plugins/asr/listening.h"
#include "plugins/asr/speakers/crosstalk.h"

namespace zoo::asr {

/// Cuts up one channel of a recording after another, each with its crosstalk cut out.
class ChannelSplitter {
 public:
  /// Without channels, it hears the clip as it is. If it `finds_speech`, it does so even in a short clip.
  ChannelSplitter(const Listener& listener, Clip clip, std::string name, std::vector<SpeakerChannel> channels,
                  bool finds_speech);

  /// As Listener::next. Only the last channel's last one is the last.
  Excerpt next(const TranscriptionOptions& options);

  Coverage coverage() const { return _splitter.coverage(); }

 private:
  Splitter open() const;

  const Listener* _listener;
  Clip _clip;
  std::string _name;
  std::vector<SpeakerChannel> _channels;
  bool _finds_speech;
  std::size_t _current = 0;
  Splitter _splitter;
};

}  // namespace zoo::asr
