#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "zoo/importer.h"
#include "zoo/vocabulary.h"

namespace zoo::nmt {

/// An empty object if the model lacks that file.
nlohmann::json optional_json(ForeignModel& model, const std::string& name);

/// The tokens that a tokenizer has beside its vocabulary, wherever its version lists them: those below
/// `size`, and without the markers, which in a text are markup and must not end it.
std::map<std::string, Token> added_texts(ForeignModel& model, std::int64_t size);

/// By id, from the `ids` of a vocab.json. The `markers` are left blank.
std::vector<std::string> listed_tokens(const nlohmann::json& ids, std::int64_t size,
                                       const std::set<std::string>& markers);

/// tokenizer.json, or the same from an older folder's vocab.json and merges.txt.
std::string byte_level_tokenizer(ForeignModel& model);

}  // namespace zoo::nmt
