#pragma once

#include <span>
#include <string_view>

#include "plugins/asr/corpus.h"

namespace zoo::asr {

/// Finds the parts of an utterance among a table's columns or an object's keys, by the names in common use.
class Columns {
 public:
  explicit Columns(std::vector<std::string> names);

  const std::vector<std::string>& names() const { return _names; }
  bool has_file() const { return _file.has_value(); }
  bool has_only_starts() const { return _start && !_end && !_duration; }
  /// Whether there is no start, but two columns or more whose meaning is not known.
  bool may_hide_times() const;

  /// A cell may be absent. The recording's path is as written. Throws an InputError that starts with `place`.
  Utterance read(std::span<const std::optional<std::string>> cells, const std::string& place) const;

 private:
  std::vector<std::string> _names;
  using Column = std::optional<std::size_t>;
  Column _file;
  Column _text;
  Column _speaker;
  Column _id;
  Column _start;
  Column _end;
  Column _duration;
  Column _unknown_time;  // It looks like a start, and would be ignored.
};

}  // namespace zoo::asr
