#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/qe/line.h"
#include "zoo/inputs.h"
#include "zoo/record_cache.h"

namespace zoo::qe {

/// One line of all the inputs. What was not given is empty.
struct Segment {
  static constexpr char ok = '0';
  static constexpr char bad = '1';
  static constexpr float unknown = -1;

  std::int64_t line = 0;
  Words source;
  Words translation;
  Words post_edit;
  Words target;
  float hter = unknown;
  std::string word_tags;  ///< One for each word of the translation,
  std::string gap_tags;   ///< and one more than that.
  float score = NAN;      ///< On the user's own scale.
  Line source_line;
  Line translation_line;

  /// Without labels.
  static Segment of(std::int64_t line, std::string_view source, std::string_view translation, TextForm form);

  bool has_score() const { return !std::isnan(score); }
  bool has_label() const { return hter != unknown || has_score() || !word_tags.empty() || !gap_tags.empty(); }

  /// A translation that is known to be good.
  const Words& reference() const { return post_edit.empty() ? target : post_edit; }

  std::string to_record() const;
  static Segment from_record(std::string_view record);
};

/// The same in every build, since models store what follows from it.
std::uint64_t stable_hash(std::string_view text);

/// A stretch of a translation, and the part of the source that lies as far into that.
struct Window {
  std::span<const std::string> source;
  std::span<const std::string> target;
  std::size_t first_word = 0;
  std::size_t first_source_word = 0;
};

/// A single one, unless either side is longer than the networks are meant for.
std::vector<Window> windows_of(const Words& source, const Words& target);

struct SegmentReader {
  /// Reads a corpus, or finds it in the cache. Labels that it lacks are derived from the post-edits. A
  /// record's tag is its number of gaps.
  RecordCache read(const Corpus& corpus) const;

  TextForm form_of(const Corpus& corpus) const {
    return asked_form.value_or(corpus.contains("tags") ? TextForm::Tokenised : usual_form);
  }

  std::filesystem::path cache_dir;
  std::optional<TextForm> asked_form;
  TextForm usual_form = TextForm::Tokenised;
};

}  // namespace zoo::qe
