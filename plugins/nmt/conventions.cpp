#include "plugins/nmt/conventions.h"

#include <nlohmann/json.hpp>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conventions, languages, names_target_in_source, side_opening,
                                   takes_lines_whole, follows_instructions)

Token Conventions::language_token(const std::string& code, std::string_view place) const {
  if (const auto found = languages.find(code); found != languages.end()) return found->second;
  // Mostly it is another model's code for the language: "de" for "deu_Latn", or the other way round.
  const std::string given = fold(code.substr(0, code.find_first_of("_-")));
  std::vector<std::string> codes;
  std::vector<std::string> alike;
  codes.reserve(languages.size());
  for (const auto& language : languages) {
    const std::string& known = codes.emplace_back(language.first);
    if (given.size() > 1 && (known.starts_with(given) || (given.size() == 3 && given.starts_with(known)))) {
      alike.push_back(quote(known));
    }
  }
  const std::string hint =
      alike.empty() ? did_you_mean(code, codes) : cat(" Did you mean ", join(alike, " or "), '?');
  throw InputError(
      cat(place, ": the model knows no language ", quote(code), '.', hint, " It knows ", join(codes), '.'));
}

std::string Conventions::to_asset() const {
  return nlohmann::json(*this).dump(1) + '\n';
}

Conventions Conventions::from_asset(std::string_view asset) {
  return nlohmann::json::parse(asset).get<Conventions>();
}

}  // namespace zoo::nmt
