#pragma once

#include <string>
#include <string_view>

#include "zoo/route.h"

namespace zoo::serve {

inline constexpr int max_form_parts = 64;

struct Form {
  Fields fields;
  std::string file_name;  ///< That of its last file, without any folder.
};

/// Takes a multipart/form-data body (RFC 7578) of at most 64 parts apart. A name may be repeated only if it
/// ends in [], and its values are then joined by commas. Throws an InputError if the form is broken.
Form read_form(std::string_view content_type, std::string_view body);

}  // namespace zoo::serve
