#include "plugins/asr/live/live.h"

#include <algorithm>
#include <any>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plugins/asr/live/reader.h"
#include "plugins/asr/live/writer.h"
#include "plugins/asr/writer.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

void refuse_what_needs_a_file(const CallOptions& call) {
  Problems problems;
  for (const Settings::Entry& entry : call.settings.entries()) {
    const std::string& key = entry.setting.key;
    const std::string section = key.substr(0, key.find('.'));
    if (entry.origin.is_users() && (section == "audio" || section == "speakers" || section == "subtitles")) {
      problems.add(call.settings.locate(key) + ": has no effect on live audio.");
    }
  }
  if (std::ranges::count(output_formats(), call.extension) > 0) {
    problems.add(cat("-o ", call.output_name, ": live audio is written as text, .jsonl or .csv."));
  }
  problems.raise();
}

class LivePredictor : public Predictor {
 public:
  LivePredictor(Listener listener, Settings settings)
      : _listener(std::move(listener)), _settings(std::move(settings)) {}

  std::unique_ptr<ItemReader> open(const Corpus& corpus) override {
    if (corpus.size() > 1 || std::exchange(_is_open, true)) throw refusal("takes one input.");
    return open_live(corpus.at("audio"), _listener, _settings);
  }

  std::vector<std::any> predict(std::span<const Item> items) override {
    std::vector<std::any> pieces(items.size());
    std::ranges::transform(items, pieces.begin(), &Item::value);
    return pieces;
  }

  void complete(Schemas& schemas) const override { schemas.results = live_fields(); }

  std::unique_ptr<ResultWriter> recorder(records::Sink& sink) override {
    return make_live_recorder(sink, _listener.transcriber->options_for({}).has_word_times);
  }

  std::unique_ptr<ResultWriter> writer(const Destination& destination) override {
    return make_live_writer(destination.stream);
  }

  std::vector<Route> routes() const override { throw refusal("is only for zoo predict."); }

  std::unique_ptr<Scorer> scorer(const Inputs& /*inputs*/) override {
    throw refusal("is only for zoo predict.");
  }

  std::string locate(const Item& item) const override {
    return cat("the live audio at ", std::any_cast<const LivePiece&>(item.value).seconds, " s");
  }

 private:
  InputError refusal(const char* reason) const {
    return InputError(cat(_settings.locate("live.rate"), ": live audio ", reason));
  }

  Listener _listener;
  Settings _settings;
  bool _is_open = false;
};

}  // namespace

std::unique_ptr<Predictor> make_live_predictor(Listener listener, const CallOptions& call) {
  if (call.has_own_settings) throw InputError("live.rate: live audio is only for zoo predict.");
  refuse_what_needs_a_file(call);
  return std::make_unique<LivePredictor>(std::move(listener), call.settings);
}

}  // namespace zoo::asr
