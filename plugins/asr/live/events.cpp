#include "plugins/asr/live/events.h"

#include <algorithm>
#include <any>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "plugins/asr/text.h"
#include "plugins/asr/transcript.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

class EventWriter : public ResultWriter {
 public:
  explicit EventWriter(std::ostream& out) : _out(out) {}

  void write(const std::any& result) override {
    const auto& part = std::any_cast<const Transcript&>(result);
    if (!part.failure.empty()) _failure = part.failure;
    const auto time_of = [&](double seconds) {
      return std::round(1000 * std::min(part.begin + seconds, part.end)) / 1000;
    };
    for (const Phrase& phrase : part.heard.phrases) {
      const std::string delta = blank_between(_text, phrase.text) + phrase.text;
      _text += delta;
      nlohmann::json event{{"type", "transcript.text.delta"}, {"delta", delta}};
      if (phrase.speaker.empty()) {
        send(event);
        continue;
      }
      const std::string id = cat("seg_", _segments++);
      event["segment_id"] = id;
      send(event);
      send({{"type", "transcript.text.segment"},
            {"id", id},
            {"start", time_of(phrase.begin)},
            {"end", time_of(phrase.end)},
            {"text", phrase.text},
            {"speaker", phrase.speaker}});
    }
  }

  void finish() override {
    if (!_failure.empty()) throw PartialResult("the transcript lacks what could not be read: " + _failure);
    send({{"type", "transcript.text.done"}, {"text", _text}});
    _out << "data: [DONE]\n\n";
  }

 private:
  void send(const nlohmann::json& event) {
    _out << "data: " << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << "\n\n";
  }

  std::ostream& _out;
  std::string _text;
  std::string _failure;
  int _segments = 0;
};

}  // namespace

std::unique_ptr<ResultWriter> make_event_writer(std::ostream& out) {
  return std::make_unique<EventWriter>(out);
}

}  // namespace zoo::asr
