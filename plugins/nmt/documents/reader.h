#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/nmt/pieces.h"

namespace zoo::nmt {

struct DocumentFile {
  InputFile file;
  std::string format;
};

/// The file itself, or a folder's documents at any depth, in the order of their names. `format` is that of
/// `decode.document`, unless the endings are to say.
std::vector<DocumentFile> list_documents(const InputFile& input, const std::optional<std::string>& format);

/// Gives a DocumentStart and then the pieces of each. `language` is the target's. If it `goes_on`, one that
/// cannot be read is no error here.
std::unique_ptr<ItemReader> read_documents(std::vector<DocumentFile> files, LineCutter cutter,
                                           std::string language, bool goes_on);

}  // namespace zoo::nmt
