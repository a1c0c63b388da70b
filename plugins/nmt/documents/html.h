#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A page, or a fragment of one.
std::unique_ptr<Document> parse_html(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
