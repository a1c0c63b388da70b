#include "plugins/qe/labels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "zoo/edits.h"
#include "zoo/error.h"
#include "zoo/table_reader.h"

namespace zoo::qe {
namespace {

/// As WMT makes them: HTER with moves, and tags without.
void derive_from_post_edit(Segment& segment) {
  const std::string translation = join(segment.translation, " ");
  const std::string post_edit = join(segment.post_edit, " ");
  if (segment.hter == Segment::unknown) {
    const auto [edits, words] = count_edits(translation, post_edit);
    segment.hter = std::min(static_cast<float>(edits) / static_cast<float>(std::max(words, 1)), 1.0F);
  }
  if (!segment.word_tags.empty() && !segment.gap_tags.empty()) return;
  const WordAlignment alignment = align_words(translation, post_edit);
  if (segment.word_tags.empty()) {
    for (const bool is_wrong : alignment.is_wrong_in_hypothesis) {
      segment.word_tags += is_wrong ? Segment::bad : Segment::ok;
    }
  }
  if (!segment.gap_tags.empty()) return;
  segment.gap_tags.assign(segment.translation.size() + 1, Segment::ok);
  for (int previous = -1; const int position : alignment.position) {
    if (std::exchange(previous, position) == position) segment.gap_tags[position + 1] = Segment::bad;
  }
}

}  // namespace

NumericCell read_number(std::string_view text) {
  const bool has_comma = text.find(',') != std::string_view::npos;
  return TableFormat{.decimal_mark = has_comma ? DecimalMark::Comma : DecimalMark::Point}.number(text);
}

void require_estimator_labels(const Corpus& corpus, bool is_scored) {
  if (is_scored && corpus.contains("target")) {
    throw InputError(
        "the input 'target' is only for an expert to learn from, and has no effect in scoring an estimator.");
  }
  if (corpus.contains("translation") && (corpus.contains("hter") || corpus.contains("score") ||
                                         corpus.contains("tags") || corpus.contains("post_edit"))) {
    return;
  }
  throw InputError(
      "an estimator is scored on --translation, with one or more of --hter, --score, --tags and "
      "--post_edit.");
}

std::string LabelReader::locate(const char* input, const Segment& segment) const {
  return cat(_corpus.at(input).name, ':', segment.line, ": ");
}

void LabelReader::label(Segment& segment, const Lines& lines) {
  if (_corpus.contains("hter")) read_hter(segment, trim(lines.hter));
  if (_corpus.contains("score")) read_score(segment, trim(lines.score));
  if (_corpus.contains("tags")) read_tags(segment, lines.tags);
  if (!_corpus.contains("translation") || !_corpus.contains("post_edit")) return;
  if (segment.post_edit.empty()) {
    _without_post_edit.add([&] { return cat("on line ", segment.line); });
  } else {
    derive_from_post_edit(segment);
  }
}

void LabelReader::read_hter(Segment& segment, std::string_view text) {
  const NumericCell cell = read_number(text);
  const auto example = [&] { return cat(quote(text), " on line ", segment.line); };
  if (cell.kind == NumericCell::Kind::Missing) {
    _without_hter.add(example);
    return;
  }
  // A short post-edit may take more edits than it has words, but each takes a word of the translation.
  const auto most = static_cast<double>(std::clamp<std::size_t>(segment.translation.size(), 1, 10));
  if (!cell.is_usable() || cell.value < 0 || cell.value > most) {
    throw InputError(cat(locate("hter", segment), "expected a number from 0, for no edits, to 1; found ",
                         quote(text), ". Labels on another scale go in the input 'score'."));
  }
  ++_values;
  if (cell.value > 1) _capped.add(example);
  segment.hter = static_cast<float>(std::min(cell.value, 1.0));
}

void LabelReader::read_score(Segment& segment, std::string_view text) {
  const NumericCell cell = read_number(text);
  if (cell.kind == NumericCell::Kind::Missing) {
    _without_score.add([&] { return cat(quote(text), " on line ", segment.line); });
  } else if (cell.is_usable() && std::abs(cell.value) < 1e15 && split_words(text).size() == 1) {
    segment.score = static_cast<float>(cell.value);
  } else {
    throw InputError(
        cat(locate("score", segment), "expected one number, under 1e15; found ", quote(text), '.'));
  }
}

void LabelReader::read_tags(Segment& segment, std::string_view text) {
  std::string tags;
  for (const std::string& tag : split_words(fold(text))) {
    if (tag != "ok" && tag != "bad" && tag != "0" && tag != "1") {
      throw InputError(
          cat(locate("tags", segment), "expected OK or BAD, or 0 or 1 for them; found ", quote(tag), '.'));
    }
    tags += tag == "bad" || tag == "1" ? Segment::bad : Segment::ok;
    _ones += tag == "1" ? 1 : 0;
  }
  _tags += std::ssize(tags);
  const std::size_t words = segment.translation.size();
  if (words == 0 && tags.size() <= 1) {
    segment.gap_tags = tags;
    return;
  }
  const std::map<Layout, std::size_t> counts{
      {Layout::Words, words}, {Layout::Gaps, words + 1}, {Layout::Both, (2 * words) + 1}};
  for (const auto& [layout, count] : counts) {
    if (!_layout && count == tags.size()) _layout = layout;
  }
  if (!_layout || counts.at(*_layout) != tags.size()) {
    throw InputError(cat(locate("tags", segment), count_of(std::ssize(tags), "tag"), " for ",
                         count_of(static_cast<std::int64_t>(words), "word"), "; expected ",
                         _layout ? cat(counts.at(*_layout), ", as the lines before go")
                                 : cat(words, " for the words, ", words + 1, " for the gaps, or ",
                                       (2 * words) + 1, " for both"),
                         segment.translation_line.form == TextForm::Raw
                             ? ". With text.form raw, punctuation counts as words too."
                             : ". Words are what blanks divide."));
  }
  for (std::size_t i = 0; i < tags.size(); ++i) {
    (_layout == Layout::Words || (_layout == Layout::Both && i % 2 == 1) ? segment.word_tags
                                                                         : segment.gap_tags) += tags[i];
  }
}

void LabelReader::report() const {
  if (_corpus.contains("hter")) {
    if (_capped.count() > 1 && 4 * _capped.count() > _values) {
      throw InputError(
          cat(_corpus.at("hter").name, ": ", with_commas(_capped.count()), " of ", count_of(_values, "value"),
              " are above 1, so they are not HTER. Labels on another scale go in the input 'score'."));
    }
    _capped.report(_corpus.at("hter").name, "capped at 1, as in WMT", "value", Severity::Info);
    _without_hter.report(_corpus.at("hter").name, "without a value", "line");
  }
  if (_corpus.contains("score")) _without_score.report(_corpus.at("score").name, "without a value", "line");
  if (_corpus.contains("post_edit")) {
    _without_post_edit.report(_corpus.at("post_edit").name, "blank, so no label is derived from it", "line");
  }
  if (2 * _ones > _tags) {
    throw InputError(
        _corpus.at("tags").name +
        ": most tags are 1, which stands for BAD here, but for OK in some tools. Write OK and BAD.");
  }
}

}  // namespace zoo::qe
