#pragma once

#include <optional>

#include "plugins/qe/segment.h"
#include "zoo/log.h"
#include "zoo/table_reader.h"

namespace zoo::qe {

/// With a point or a comma as its decimal mark.
NumericCell read_number(std::string_view text);

/// Throws an InputError unless the corpus has translations and some labels for them.
void require_estimator_labels(const Corpus& corpus, bool is_scored);

/// Gives a corpus's segments their labels, one after the other.
class LabelReader {
 public:
  explicit LabelReader(const Corpus& corpus) : _corpus(corpus) {}

  struct Lines {
    std::string_view hter;
    std::string_view tags;
    std::string_view score;
  };

  /// From its lines of those files, and where there is no such file, from the post-edit or the tags.
  void label(Segment& segment, const Lines& lines);
  /// Throws an InputError if the labels as a whole seem to be on another scale.
  void report() const;

 private:
  enum class Layout : std::uint8_t { Words, Gaps, Both };

  void read_hter(Segment& segment, std::string_view text);
  void read_score(Segment& segment, std::string_view text);
  void read_tags(Segment& segment, std::string_view text);
  std::string locate(const char* input, const Segment& segment) const;

  const Corpus& _corpus;
  std::optional<Layout> _layout;  // That of the first line.
  Tally _capped;
  Tally _without_hter;
  Tally _without_score;
  Tally _without_post_edit;
  std::int64_t _values = 0;
  std::int64_t _tags = 0;
  std::int64_t _ones = 0;
};

}  // namespace zoo::qe
