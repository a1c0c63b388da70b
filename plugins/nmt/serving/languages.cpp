#include "plugins/nmt/serving/languages.h"

#include <algorithm>
#include <string_view>

#include "plugins/nmt/documents/locales.h"
#include "plugins/nmt/model_languages.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

std::string list_of(const std::set<std::string>& codes) {
  constexpr std::size_t most_shown = 12;
  return join({codes.begin(), codes.end()}, ", ", most_shown);
}

}  // namespace

Languages::Languages(const Prefixer::Model& model, const Settings& settings)
    : _takes_any_source(model.conventions.names_target_in_source) {
  if (!model.conventions.languages.empty()) {
    offer_tokens(model.conventions);
  } else if (settings.has("decode.source_locale") && settings.has("decode.target_locale")) {
    Offer& offer = _offers.emplace_back();
    offer.sources.try_emplace(plain_code(settings.text("decode.source_locale")));
    offer.targets.try_emplace(plain_code(settings.text("decode.target_locale")));
  } else if (settings.has("decode.prefix")) {
    offer_task(settings.text("decode.prefix"));
  } else if (!model.is_trained_here) {
    for (const std::string& task : model.tasks) offer_task(task);
  }
}

void Languages::offer_tokens(const Conventions& conventions) {
  Offer& offer = _offers.emplace_back();
  for (const auto& [own, token] : conventions.languages) {
    const std::string code = plain_code(own);
    if (code.empty() || offer.targets.contains(code)) continue;
    offer.targets[code] = {{"decode.target_language", own}, {"decode.target_locale", code}};
    offer.sources[code]["decode.source_locale"] = code;
    if (!_takes_any_source) offer.sources[code]["decode.source_language"] = own;
  }
}

void Languages::offer_task(const std::string& prefix) {
  const auto [source, target] = languages_of_task(prefix);
  if (source.empty() || target.empty()) return;
  Offer& offer = _offers.emplace_back();
  offer.sources[source]["decode.source_locale"] = source;
  offer.targets[target] = {{"decode.prefix", prefix}, {"decode.target_locale", target}};
}

Languages::Direction Languages::find(const std::string& source, const std::string& target) const {
  if (_offers.empty()) {
    throw InputError(
        "the model does not say what its languages are. Start the server with them, as in "
        "--decode.source_locale en --decode.target_locale de.");
  }
  const std::string from = plain_code(source);
  const std::string into = plain_code(target);
  std::set<std::string> all_targets;
  std::set<std::string> sources;  // Of that target.
  std::vector<Direction> found;
  for (const Offer& offer : _offers) {
    for (const auto& [code, settings] : offer.targets) all_targets.insert(code);
    if (!offer.targets.contains(into)) continue;
    if (source == "auto" && _takes_any_source) return {"und", offer.targets.at(into)};
    for (const auto& [code, settings] : offer.sources) {
      sources.insert(code);
      if (code != from && source != "auto") continue;
      found.push_back({code, offer.targets.at(into)});
      found.back().settings.insert(settings.begin(), settings.end());
    }
  }
  if (found.size() == 1) return found[0];
  if (sources.empty()) {
    throw InputError(
        cat("target: ", quote(target), " is not supported. These are: ", list_of(all_targets), '.'));
  }
  const std::string cause = found.empty() ? quote(source) + " is not supported" : "no language is detected";
  throw InputError(cat("source: ", cause, ". Into ", into, ", give one of these: ", list_of(sources), '.'));
}

std::map<std::string, std::set<std::string>> Languages::targets() const {
  std::map<std::string, std::set<std::string>> all;
  for (const Offer& offer : _offers) {
    for (const auto& target : offer.targets) {
      all.try_emplace(target.first);
      for (const auto& source : offer.sources) all[source.first].insert(target.first);
    }
  }
  return all;
}

}  // namespace zoo::nmt
