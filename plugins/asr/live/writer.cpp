#include "plugins/asr/live/writer.h"

#include <any>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo::asr {
namespace {

double rounded(double value) {
  return std::round(1000 * value) / 1000;
}

class PieceWriter : public ResultWriter {
 public:
  void write(const std::any& result) final {
    const auto& piece = std::any_cast<const LivePiece&>(result);
    std::string text;
    for (const Word& word : piece.words) text += word.text;
    add(piece, text);
    _words += std::ssize(piece.words);
    _seconds = piece.seconds;
  }

  void finish() final {
    if (_words > 0) return;
    warn(
        "no words were heard. If someone spoke, check the recorder's level, live.rate, live.channels and "
        "live.format.");
  }

  bool needs_all() const final { return true; }

  std::string describe(std::int64_t /*items*/) const final {
    return cat(count_of(_words, "word"), " of ", with_commas(std::llround(_seconds)), " s of audio");
  }

 private:
  virtual void add(const LivePiece& piece, const std::string& text) = 0;

  std::int64_t _words = 0;
  double _seconds = 0;
};

class PieceRecorder : public PieceWriter {
 public:
  PieceRecorder(records::Sink& sink, bool has_word_times) : _sink(sink), _has_word_times(has_word_times) {}

 private:
  void add(const LivePiece& piece, const std::string& text) override {
    if (piece.words.empty()) return;
    std::vector<records::Row> words;
    words.reserve(piece.words.size());
    for (const Word& word : piece.words) {
      words.push_back({trim(word.text), rounded(word.begin), rounded(word.end), rounded(word.probability)});
    }
    _sink.add({rounded(piece.words.front().begin), rounded(piece.words.back().end), trim(text),
               piece.language.empty() ? records::Value() : records::Value(piece.language),
               _has_word_times ? records::Value(words) : records::Value()});
  }

  records::Sink& _sink;
  bool _has_word_times;
};

class RunningText : public PieceWriter {
 public:
  explicit RunningText(std::ostream& out) : _out(out) {}

 private:
  void add(const LivePiece& piece, const std::string& text) override {
    _out << (_is_in_line ? std::string_view(text) : trim(text));
    _is_in_line = _is_in_line || !text.empty();
    if (piece.ends_in_pause && std::exchange(_is_in_line, false)) _out << '\n';
  }

  std::ostream& _out;
  bool _is_in_line = false;
};

}  // namespace

records::Schema live_fields() {
  using records::Field;
  using records::Type;
  Field words = Field::list(
      "words", {{"word"}, {"start", Type::Real}, {"end", Type::Real}, {"probability", Type::Real}});
  words.is_optional = true;
  return {
      {"start", Type::Real}, {"end", Type::Real}, {"text"}, Field::optional("language", Type::Text), words};
}

std::unique_ptr<ResultWriter> make_live_recorder(records::Sink& sink, bool has_word_times) {
  return std::make_unique<PieceRecorder>(sink, has_word_times);
}

std::unique_ptr<ResultWriter> make_live_writer(std::ostream& out) {
  return std::make_unique<RunningText>(out);
}

}  // namespace zoo::asr
