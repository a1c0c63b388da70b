#pragma once

#include <string>
#include <string_view>

namespace zoo {

/// What a format puts around and between rows. With it, one writer's stream is cut into the rows of each
/// source, and a file is made of any of those.
class Framing {
 public:
  explicit Framing(const std::string& format);

  /// Whether the format is one of the tables that it knows.
  static bool is_table(const std::string& format);

  /// Takes what was written since the last call.
  std::string_view rows_in(std::string_view written);

  const std::string& head() const { return _head; }
  const char* separator() const { return _is_json_list ? "," : ""; }
  const char* tail() const { return _is_json_list ? "]\n" : ""; }

 private:
  bool _is_json_list;
  bool _has_header;
  std::string _head;
};

}  // namespace zoo
