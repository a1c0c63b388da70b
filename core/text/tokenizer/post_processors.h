#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/text/tokenizer/description.h"
#include "zoo/tokenizer.h"

namespace zoo::tokenizer {

/// Sets texts among markers, and may take blanks out of spans.
class PostProcessor {
 public:
  /// Its markers must be below `size`.
  PostProcessor(const Field& field, std::int64_t size);

  Encoding frame(const Encoding& first, const Encoding* second) const;

  /// The span of `raw` to report for a token that was cut as `piece`.
  Encoding::Span trimmed(Encoding::Span span, std::string_view raw, std::string_view piece,
                         bool is_first) const;

 private:
  struct Slot {
    std::int8_t text = -1;  // Or -1 for the marker.
    std::int8_t type = 0;
    Token marker = 0;
  };
  using Template = std::vector<Slot>;

  void read(const Field& field);
  void read_templates(const Field& field);

  Template _single{{.text = 0}};
  Template _pair{{.text = 0}, {.text = 1, .type = 1}};
  bool _has_template = false;
  bool _trims = false;
  bool _keeps_first_blank = false;
};

}  // namespace zoo::tokenizer
