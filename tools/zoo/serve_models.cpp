#include "tools/zoo/serve_models.h"

#include <algorithm>

#include "core/base/format.h"
#include "tools/zoo/requests.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

struct NamedModel {
  std::string name;
  std::string model;
};

/// NAME=MODEL, or else a registered name or a folder's own, which tells no client where that is.
NamedModel named_model(const std::string& word) {
  std::error_code ignored;
  const bool is_path = fs::exists(word, ignored);
  if (const std::size_t sign = word.find('='); !is_path && sign != std::string::npos && sign > 0) {
    return {word.substr(0, sign), word.substr(sign + 1)};
  }
  if (!is_path) return {word, word};
  fs::path path = fs::absolute(word).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.filename() == "best" || path.filename() == "last") path = path.parent_path();
  return {printable(path.filename().native()), word};
}

bool takes(const FamilySpec& family, const Assignment& given) {
  if (given.key == "precision") return family.has_int8 || given.values != std::vector<std::string>{"int8"};
  const auto is_input = [&](const InputSpec& input) {
    return input.upload == InputSpec::Upload::Fixed &&
           (given.key == input.name || given.key == "input." + input.name);
  };
  return std::ranges::any_of(family.inputs, is_input) ||
         std::ranges::any_of(family.settings, [&](const Setting& setting) {
           return setting.key == given.key && setting.scope == Scope::Inference;
         });
}

/// What none of them takes goes to all, which then use it or say why not.
std::vector<Assignments> settings_for(const std::string& name, const FamilySpec& family,
                                      const std::vector<const FamilySpec*>& all,
                                      const std::vector<std::string>& names,
                                      std::vector<Assignments> sources) {
  Assignments own;
  for (Assignments& source : sources) {
    std::erase_if(source, [&](const Assignment& given) {
      const std::size_t colon = given.key.rfind(':');
      const std::string prefix = given.key.substr(0, colon);
      if (colon != std::string::npos && std::ranges::count(names, prefix) == 0) {
        throw InputError(
            cat(given.locate(), ": no model is called ", quote(prefix), ". These are: ", join(names), '.'));
      }
      if (colon == std::string::npos) {
        return !takes(family, given) &&
               std::ranges::any_of(all, [&](const FamilySpec* other) { return takes(*other, given); });
      }
      const std::string key = given.key.substr(colon + 1);
      if (key == "threads" || key == "memory") {
        throw InputError(cat(given.locate(), ": all models share that. Give --", key, '.'));
      }
      if (prefix == name) own.emplace_back(given).key = key;
      return true;
    });
  }
  sources.push_back(std::move(own));
  return sources;
}

}  // namespace

std::vector<std::pair<std::string, SavedModel>> find_served_models(const Arguments& arguments,
                                                                   const api::Runtime& runtime) {
  if (arguments.plain.empty()) arguments.require_words(1, SIZE_MAX);
  Arguments first = arguments;
  first.plain.resize(1);
  std::vector<NamedModel> models{named_model(first.plain[0])};
  for (const std::string& word : std::span(arguments.plain).subspan(1)) {
    if (std::error_code ignored; fs::is_regular_file(word, ignored) && !is_model_file(word)) {
      first.plain.push_back(word);  // It is an input.
    } else {
      models.push_back(named_model(word));
    }
  }
  api::ModelRequest request = model_request(first);
  if (models.size() > 1 && !request.ensemble.empty()) {
    request.problems.add("--ensemble: it takes one model, and there are several.");
  }

  std::vector<std::string> names;
  std::vector<const FamilySpec*> families;
  Problems unfound;
  for (const auto& [name, model] : models) {
    if (std::ranges::count(names, name) > 0) {
      request.problems.add(cat("two models are called ", quote(name), ". Name each, as NAME=MODEL."));
    }
    names.push_back(name);
    request.model = model;
    unfound.attempt([&] {
      const Checkpoint checkpoint = api::find_checkpoint(runtime, request);
      families.push_back(&runtime.catalogue().recipe(checkpoint.manifest()).family->spec);
    });
  }
  if (!unfound.empty()) {
    request.problems.attempt([&] { unfound.raise(); });
    request.problems.raise();
  }

  std::vector<std::pair<std::string, SavedModel>> found;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const api::ModelRequest own{models[i].model,
                                settings_for(names[i], *families[i], families, names, request.settings),
                                request.ensemble, request.problems};
    found.emplace_back(names[i], api::find_model(runtime, own, Use::Serve));
  }
  return found;
}

}  // namespace zoo::cli
