#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/io/byte_source.h"
#include "zoo/table_reader.h"

namespace zoo {

/// Whether a file that starts so is JSON, and not a header such as [id],[name].
bool starts_as_json(std::string_view text);

/// Cuts a file of JSON into its objects, whether they follow each other or stand in a list, without parsing
/// them. Python's bare NaN becomes null, and its Infinity a string.
class JsonObjects {
 public:
  /// For a file that is JSON, but of another shape.
  static constexpr std::string_view advice =
      "A table is an object for each row, as from pandas' to_json(orient=\"records\").";

  explicit JsonObjects(const InputFile& file);

  /// Its line is the one that it starts on. Objects that share a line count on from there.
  bool next(Record& object);

 private:
  bool has_more();
  bool find_object();
  void read_object(Record& object);

  std::string _name;
  TextSource _source;
  std::string _buffer;
  std::string_view _unread;
  std::int64_t _line = 1;
  std::int64_t _last_line = 0;
  bool _is_in_list = false;
};

}  // namespace zoo
