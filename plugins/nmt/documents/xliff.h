#pragma once

#include <memory>
#include <string>

#include "plugins/nmt/documents/stored_pair.h"
#include "zoo/inputs.h"

namespace zoo::nmt {

/// XLIFF 1.2 or 2. Throws an InputError if the file asks for another language than `language`, or if it needs
/// one and neither names it.
std::unique_ptr<Document> parse_xliff(const std::string& bytes, const std::string& name,
                                      const std::string& language);

/// A pair for each unit of 1.2, or each segment of 2.
std::unique_ptr<StoredPairs> read_xliff(const InputFile& file);

}  // namespace zoo::nmt
