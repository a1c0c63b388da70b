#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// CommonMark with GitHub's extensions.
std::unique_ptr<Document> parse_markdown(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
