#include "plugins/asr/align/aligner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/asr/align/timing.h"
#include "zoo/error.h"
#include "zoo/log.h"

namespace zoo::asr {
namespace {

/// An unrelated text of the same language stays far below this.
constexpr double least_share_heard = 1.0 / 3;
constexpr std::size_t most_passages_named = 10;

std::string list_passages(const std::vector<Phrase>& passages) {
  std::vector<std::string> lines;
  lines.reserve(passages.size());
  for (const Phrase& passage : passages) {
    lines.push_back(cat("\n  ", std::llround(passage.begin), " s to ", std::llround(passage.end),
                        " s: ", quote(trim(passage.text))));
  }
  return join(lines, "", most_passages_named);
}

class Aligner : public ResultWriter {
 public:
  Aligner(std::unique_ptr<ResultWriter> writer, std::shared_ptr<GivenTexts> texts)
      : _writer(std::move(writer)), _texts(std::move(texts)) {}

  void write(const std::any& result) override {
    const auto& part = std::any_cast<const Transcript&>(result);
    add(part);
    if (!part.is_last) return;
    Transcript whole = std::exchange(_so_far, {});
    whole.id = part.id;
    whole.path = part.path;
    whole.failure = part.failure;
    whole.is_unreadable = part.is_unreadable;
    if (!whole.is_unreadable) whole.heard.phrases = align(_texts->front(), whole);
    _texts->pop_front();
    _writer->write(std::move(whole));
  }

  void finish() override {
    try {
      _writer->finish();
    } catch (const PartialResult& shortfall) {
      _shortfalls.emplace_back(shortfall.what());
    }
    if (!_shortfalls.empty()) throw PartialResult(join(_shortfalls, "\n"));
  }

  bool needs_all() const override { return _writer->needs_all(); }
  std::string describe(std::int64_t items) const override { return _writer->describe(items); }
  void published(const std::filesystem::path& file) override { _writer->published(file); }

 private:
  void add(const Transcript& part) {
    const auto time_of = [&](double into_part) { return std::min(part.begin + into_part, part.end); };
    _so_far.end = std::max(_so_far.end, part.end);
    if (_so_far.heard.language.empty()) _so_far.heard.language = part.heard.language;
    for (const Phrase& phrase : part.heard.phrases) {
      Phrase kept{.words = phrase.words, .speaker = phrase.speaker};
      for (Word& word : kept.words) {
        word.begin = time_of(word.begin);
        word.end = time_of(word.end);
      }
      _so_far.heard.phrases.push_back(std::move(kept));
    }
    for (const auto& [time, speaker] : part.turns) {
      _so_far.turns.push_back({{time_of(time.begin), time_of(time.end)}, speaker});
    }
  }

  std::vector<Phrase> align(const GivenText& text, const Transcript& recording) {
    TimedWords timed = time_words(text.words, recording.heard.phrases, recording.end);
    const std::string share = cat(with_commas(static_cast<std::int64_t>(timed.heard)), " of its ",
                                  count_of(std::ssize(text.words), "word"));
    if (static_cast<double>(timed.heard) < least_share_heard * static_cast<double>(text.words.size())) {
      throw InputError(cat(
          text.name, " does not seem to belong to ", quote(recording.id), ": the model heard only ", share,
          ". If it does, check decode.language, audio.track and audio.channel, or take a better model."));
    }
    inform(text.name, ": the model heard ", share,
           timed.heard < text.words.size() ? ". The others are timed between those, with a probability of 0."
                                           : ".");
    if (!timed.unwritten.empty()) {
      warn(text.name, " lacks what was heard from", list_passages(timed.unwritten));
    }
    if (!timed.unspoken.empty()) {
      _shortfalls.push_back(
          cat(text.name, " has passages that were not heard. All is written, but their times are guesses:",
              list_passages(timed.unspoken)));
    }
    return std::move(timed.phrases);
  }

  std::unique_ptr<ResultWriter> _writer;
  std::shared_ptr<GivenTexts> _texts;
  Transcript _so_far;  // Its times count from the recording's start.
  std::vector<std::string> _shortfalls;
};

}  // namespace

std::unique_ptr<ResultWriter> with_given_text(std::unique_ptr<ResultWriter> writer,
                                              std::shared_ptr<GivenTexts> texts) {
  return std::make_unique<Aligner>(std::move(writer), std::move(texts));
}

}  // namespace zoo::asr
