#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/document.h"

namespace zoo::nmt {

/// A unit is a paragraph of the body, a table, a text box, a header, a footer or a note.
std::unique_ptr<Document> parse_docx(std::string bytes, const std::string& name);

}  // namespace zoo::nmt
