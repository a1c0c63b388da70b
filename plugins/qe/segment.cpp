#include "plugins/qe/segment.h"

#include <algorithm>

#include "plugins/qe/labels.h"
#include "zoo/aligned_lines.h"
#include "zoo/text.h"
#include "zoo/unicode.h"

namespace zoo::qe {
namespace {

constexpr std::size_t window_words = 100;

}  // namespace

std::string Segment::to_record() const {
  std::string record;
  put_values(record, &line, 1);
  put_values(record, &hter, 1);
  return record + join({join(source, " "), join(translation, " "), join(post_edit, " "), join(target, " "),
                        word_tags, gap_tags},
                       "\n");
}

Segment Segment::from_record(std::string_view record) {
  Segment segment;
  take_values(record, &segment.line, 1);
  take_values(record, &segment.hter, 1);
  std::vector<std::string> parts = split(record, '\n');
  parts.resize(6);
  return {segment.line,
          split_words(parts[0]),
          split_words(parts[1]),
          split_words(parts[2]),
          split_words(parts[3]),
          segment.hter,
          parts[4],
          parts[5]};
}

Words split_words(std::string_view line) {
  Words words;
  for (std::size_t begin = line.find_first_not_of(" \t"); begin != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(" \t", begin);
    words.emplace_back(line.substr(begin, end - begin));
    begin = line.find_first_not_of(" \t", end);
  }
  return words;
}

Words tidy_words(std::string_view line) {
  Words words = split_words(line);
  for (std::string& word : words) {
    word = tidy(word);
    std::ranges::replace(word, ' ', '_');  // What was a no-break space.
    if (word.empty()) word = "_";
  }
  return words;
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
    windows.push_back({part(source, i), part(target, i), target.size() * i / count});
  }
  return windows;
}

RecordCache read_segments(const Corpus& corpus, const std::filesystem::path& cache_dir) {
  std::vector<std::string> key{"qe segments 2"};
  std::vector<InputFile> files;
  add_to_key(key, corpus);
  for (const auto& [name, file] : corpus) files.push_back(file);
  return {
      cache_dir, key, [&](const RecordCache::Add& add) {
        LabelReader labels(corpus);
        for (AlignedLines lines(files); lines.next();) {
          const auto text = [&](const char* name) {
            return corpus.contains(name) ? lines[std::distance(corpus.begin(), corpus.find(name))]
                                         : std::string_view();
          };
          Segment segment{lines.line_number(), tidy_words(text("source")), tidy_words(text("translation")),
                          tidy_words(text("post_edit")), tidy_words(text("target"))};
          labels.label(segment, text("hter"), text("tags"));
          const std::size_t longest =
              std::max({segment.source.size(), segment.translation.size(), segment.reference().size()});
          add(segment.to_record(),
              {static_cast<float>(longest + 2), static_cast<std::uint32_t>(segment.translation.size() + 1)});
        }
        labels.report();
      }};
}

}  // namespace zoo::qe
