#pragma once

#include <string_view>

#include "zoo/route.h"

namespace zoo::serve {

/// Takes a multipart/form-data body (RFC 7578) of at most 64 parts apart. A name may be repeated only if it
/// ends in [], and its values are then joined by commas. Throws an InputError if the form is broken.
Fields read_form(std::string_view content_type, std::string_view body);

}  // namespace zoo::serve
