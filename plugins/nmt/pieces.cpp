#include "plugins/nmt/pieces.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "zoo/account.h"
#include "zoo/error.h"
#include "zoo/line_reader.h"

namespace zoo::nmt {
namespace {

/// A line is searched for placeholders and sentences in one go, while a server's other clients wait.
constexpr std::size_t max_uploaded_line = 32U << 10U;
constexpr std::size_t most_errors_named = 20;

template <typename Value>
Value take_first(std::deque<Value>& values) {
  Value first = std::move(values.front());
  values.pop_front();
  return first;
}

class SourceLineReader : public ItemReader {
 public:
  SourceLineReader(const InputFile& file, LineCutter cutter)
      : _name(file.name), _lines(file), _account(file.name, "lines"), _cutter(std::move(cutter)) {}

  bool is_ready() override { return _cutter.has_more() || _lines.is_ready(); }
  bool skip() override { return _lines.next().has_value(); }

  std::optional<Item> next() override {
    if (!_cutter.has_more()) {
      const auto line = _lines.next();
      if (!line) return std::nullopt;
      _account.use();
      _cutter.begin({std::string(*line), cat(_name, ':', _lines.line_number())});
    }
    return _cutter.next();
  }

 private:
  std::string _name;
  LineReader _lines;
  Account _account;
  LineCutter _cutter;
};

}  // namespace

void LineCutter::begin(SourceLine line) {
  if (_is_upload && line.text.size() > max_uploaded_line) {
    throw InputError(
        cat(line.place, " is over 32 KB. Send it as several ", line.unit ? "paragraphs." : "lines."));
  }
  _line = std::make_shared<const SourceLine>(std::move(line));
  if (recall(_line->text, /*is_attached=*/false)) return;
  std::ranges::move(_segmenter.sentences(_line->text), std::back_inserter(_sentences));
}

bool LineCutter::recall(std::string_view text, bool is_attached) {
  std::optional<TranslationMemory::Match> match = _memory.find(text);
  if (!match) return false;
  _pieces.push_back({.line = _line,
                     .content = Translation{.candidates = {{std::move(match->text)}}},
                     .is_attached = is_attached,
                     .is_remembered = true,
                     .needs_review = match->needs_review});
  return true;
}

Item LineCutter::next() {
  if (_pieces.empty()) {
    Segment sentence = take_first(_sentences);
    if (_memory.is_empty() || !recall(sentence.passage.written(), sentence.is_attached)) {
      for (Segment& segment : _segmenter.encode(std::move(sentence))) {
        const bool is_attached = segment.is_attached;
        _pieces.push_back({_line, std::move(segment), is_attached});
      }
    }
  }
  Piece piece = take_first(_pieces);
  piece.ends_line = !has_more();
  const auto* segment = std::get_if<Segment>(&piece.content);
  const std::size_t tokens = segment == nullptr ? 0 : segment->tokens.size();
  const std::size_t bytes = 256 + (64 * tokens) + (piece.ends_line ? 4 * _line->text.size() : 0);
  return {std::move(piece), static_cast<double>(tokens + 1), bytes, has_more()};
}

std::unique_ptr<ItemReader> read_source_lines(const InputFile& file, LineCutter cutter) {
  return std::make_unique<SourceLineReader>(file, std::move(cutter));
}

void LineJoiner::write(const std::any& result) {
  if (const auto* start = std::any_cast<DocumentStart>(&result)) {
    if (start->document) {
      ++_documents;
      begin(start->document);
    } else {
      _errors.push_back(start->error);
    }
    return;
  }
  const auto& piece = std::any_cast<const Piece&>(result);
  _line.translation.append(std::get<Translation>(piece.content), piece.is_attached);
  _line.is_remembered = _line.is_remembered && piece.is_remembered;
  _line.needs_review = _line.needs_review || piece.needs_review;
  if (!piece.ends_line) return;
  for (const Flag flag : _line.translation.flags) {
    _flagged[static_cast<std::size_t>(flag)].add([&] { return piece.line->place; });
  }
  ++_lines;
  if (_line.is_remembered) ++_remembered;
  add(*piece.line, std::exchange(_line, {}));
}

void LineJoiner::finish() {
  const char* noun = _documents > 0 ? "text" : "line";
  for (std::size_t flag = 0; flag < flag_specs.size(); ++flag) {
    _flagged[flag].report(flag_specs[flag].where, flag_specs[flag].what, noun);
  }
  if (_remembered > 0) inform("From the memory: ", with_commas(_remembered), " of ", count_of(_lines, noun));
  if (_errors.empty()) return;
  throw PartialResult(cat(count_of(std::ssize(_errors), "document"), " could not be read:\n  ",
                          join(_errors, "\n  ", most_errors_named)));
}

std::string LineJoiner::describe(std::int64_t /*items*/) const {
  if (_documents == 0) return ResultWriter::describe(_lines);
  return cat(count_of(_lines, "translation"), " for ", count_of(_documents, "document"));
}

}  // namespace zoo::nmt
