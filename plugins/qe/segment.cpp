#include "plugins/qe/segment.h"

#include <algorithm>

#include "plugins/qe/labels.h"
#include "zoo/aligned_lines.h"
#include "zoo/text.h"

namespace zoo::qe {
namespace {

constexpr std::size_t window_words = 100;

}  // namespace

Segment Segment::of(std::int64_t line, std::string_view source, std::string_view translation, TextForm form) {
  return {.line = line,
          .source = tidy_words(source, form),
          .translation = tidy_words(translation, form),
          .source_line = {std::string(source), form},
          .translation_line = {std::string(translation), form}};
}

std::string Segment::to_record() const {
  std::string record;
  put_values(record, &line, 1);
  put_values(record, &hter, 1);
  put_values(record, &score, 1);
  put_values(record, &source_line.form, 1);
  return record + join({join(source, " "), join(translation, " "), join(post_edit, " "), join(target, " "),
                        word_tags, gap_tags, source_line.text, translation_line.text},
                       "\n");
}

Segment Segment::from_record(std::string_view record) {
  Segment segment;
  TextForm form = TextForm::Tokenised;
  take_values(record, &segment.line, 1);
  take_values(record, &segment.hter, 1);
  take_values(record, &segment.score, 1);
  take_values(record, &form, 1);
  std::vector<std::string> parts = split(record, '\n');
  parts.resize(8);
  return {segment.line,
          split_words(parts[0]),
          split_words(parts[1]),
          split_words(parts[2]),
          split_words(parts[3]),
          segment.hter,
          parts[4],
          parts[5],
          segment.score,
          {parts[6], form},
          {parts[7], form}};
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;  // FNV-1a.
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3U;
  return hash;
}

std::vector<Window> windows_of(const Words& source, const Words& target) {
  const std::size_t count =
      ((std::max({source.size(), target.size(), std::size_t{1}}) - 1) / window_words) + 1;
  const auto part = [&](const Words& words, std::size_t index) {
    const std::size_t first = words.size() * index / count;
    return std::span(words).subspan(first, (words.size() * (index + 1) / count) - first);
  };
  std::vector<Window> windows;
  windows.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    windows.push_back(
        {part(source, i), part(target, i), target.size() * i / count, source.size() * i / count});
  }
  return windows;
}

RecordCache SegmentReader::read(const Corpus& corpus) const {
  const TextForm form = form_of(corpus);
  std::vector<std::string> key{"qe segments 3", form == TextForm::Raw ? "raw" : "tokenised"};
  std::vector<InputFile> files;
  add_to_key(key, corpus);
  for (const auto& [name, file] : corpus) files.push_back(file);
  return {cache_dir, key, [&](const RecordCache::Add& add) {
            LabelReader labels(corpus);
            for (AlignedLines lines(files); lines.next();) {
              const auto text = [&](const char* name) {
                return corpus.contains(name) ? lines[std::distance(corpus.begin(), corpus.find(name))]
                                             : std::string_view();
              };
              Segment segment = Segment::of(lines.line_number(), text("source"), text("translation"), form);
              segment.post_edit = tidy_words(text("post_edit"), form);
              segment.target = tidy_words(text("target"), form);
              labels.label(segment, {text("hter"), text("tags"), text("score")});
              const std::size_t longest =
                  std::max({segment.source.size(), segment.translation.size(), segment.reference().size()});
              add(segment.to_record(), {static_cast<float>(longest + 2),
                                        static_cast<std::uint32_t>(segment.translation.size() + 1)});
            }
            labels.report();
          }};
}

}  // namespace zoo::qe
