#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "plugins/nmt/serving/languages.h"
#include "zoo/route.h"

namespace zoo::nmt {

/// LibreTranslate's protocol. The server sees to its `api_key` and its downloads.
class LibreTranslate {
 public:
  LibreTranslate(const Prefixer::Model& model, const Settings& settings);

  /// POST /translate, with its JSON or its form.
  Query read_text(const nlohmann::json& body) const;
  /// POST /translate_file. The answer is the translated file.
  Query read_file(const Fields& form) const;
  /// GET /languages.
  Response languages() const;

 private:
  /// Checks the fields, of which `own` are the route's.
  Languages::Direction direction_of(const nlohmann::json& body, std::vector<std::string> own) const;

  Languages _languages;
  std::int64_t _beam_size;
  Fields _for_lines;  // What makes the model read lines.
};

}  // namespace zoo::nmt
