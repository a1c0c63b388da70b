#include "core/predict/framing.h"

namespace zoo {

Framing::Framing(const std::string& format)
    : _is_json_list(format == ".json"),
      _has_header(format == ".csv" || format == ".tsv"),
      _head(_is_json_list ? "[" : "") {}

bool Framing::is_table(const std::string& format) {
  return format == ".csv" || format == ".tsv" || format == ".json" || format == ".jsonl";
}

std::string_view Framing::rows_in(std::string_view written) {
  if (_is_json_list && !written.empty()) return written.substr(1);  // After the head or a separator.
  if (!_has_header || !_head.empty()) return written;
  _head = written.substr(0, written.find('\n') + 1);
  return written.substr(_head.size());
}

}  // namespace zoo
