#pragma once

#include "plugins/nmt/documents/document.h"
#include "plugins/nmt/documents/xml.h"

namespace zoo::nmt {

/// The content of a segment of TMX or of either XLIFF, whose inline elements are of one family. With a
/// `file`, markup is as written there. Without, it is what ties a source's markup to its target's. A line
/// break is a mark, unless it only indents the file.
RichText read_inline_codes(const XmlNode& segment, const XmlFile* file, bool preserves_space);

}  // namespace zoo::nmt
