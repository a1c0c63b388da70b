#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/documents/document.h"
#include "zoo/inputs.h"

namespace zoo::nmt {

/// The values of `decode.document`: "srt".
std::vector<std::string> document_formats();
/// All their endings: ".srt".
std::vector<std::string> document_endings();

/// By an ending in any letter case, which may have .gz behind it.
std::optional<std::string> document_format_of(const std::filesystem::path& file);

/// `language` is the target's, or empty. Mistakes in the file are InputErrors.
std::unique_ptr<Document> read_document(const InputFile& file, const std::string& format,
                                        const std::string& language);

}  // namespace zoo::nmt
