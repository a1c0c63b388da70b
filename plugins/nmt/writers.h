#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "plugins/nmt/documents/stored_pair.h"
#include "zoo/predictor.h"

namespace zoo::nmt {

/// For FamilySpec::formats.
std::vector<std::string> output_formats();

// Each takes the results of plugins/nmt/pieces.h.

std::unique_ptr<ResultWriter> make_row_writer(records::Sink& sink, bool has_quality);
std::unique_ptr<ResultWriter> make_line_writer(std::ostream& out, bool writes_scores);
std::unique_ptr<ResultWriter> make_memory_writer(std::ostream& out, LanguagePair languages);
/// A document's bytes follow its last result.
std::unique_ptr<ResultWriter> make_document_writer(std::ostream& out, std::string language,
                                                   bool is_one_of_many);

}  // namespace zoo::nmt
