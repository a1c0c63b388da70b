#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "zoo/importer.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// An empty object if the model lacks that file.
nlohmann::json optional_json(ForeignModel& model, const std::string& name);

/// The tokens that a tokenizer has beside its vocabulary, wherever its version lists them.
std::map<std::string, Token> added_tokens(ForeignModel& model);

}  // namespace zoo::nmt
