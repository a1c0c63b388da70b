#pragma once

#include <string>
#include <vector>

#include "plugins/nmt/prefix.h"

namespace zoo::nmt {

/// A stretch of a line that is translated by itself.
struct Segment {
  std::vector<Token> tokens;  ///< None if the text has no letter or digit, and is to be copied.
  std::string copy;
  std::vector<Token> lead;  ///< See Prefixer.
};

struct SegmentedLine {
  std::vector<Segment> segments;
  bool is_cut_inside_sentence = false;
  bool has_unknown_token = false;

  std::size_t token_count() const;
};

struct Segmenter {
  Vocabulary vocabulary;
  Prefixer prefixer;
  std::size_t max_tokens = 0;
  bool always_splits_sentences = true;

  /// Together the segments hold the whole line, and none has more than `max_tokens`.
  SegmentedLine operator()(std::string_view line) const;
};

/// Adds a segment's translation to the line's, with a blank between unless the script has none.
void append_segment(std::string& line, std::string_view segment);

}  // namespace zoo::nmt
