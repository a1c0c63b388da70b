#include "tools/api/uploads.h"

#include <algorithm>

#include "core/recipe/inputs.h"

namespace zoo::api {

Uploads::Uploads(const Model& model) {
  Inputs fixed = gather_inputs(model.recipe().family->spec, model.settings(), "input");
  if (fixed.size() > 1) throw InputError("a model that answers requests takes one set of inputs.");
  if (!fixed.empty()) _corpus = std::move(fixed[0]);
}

void Uploads::add(const std::string& input, std::string_view content, const std::string& name) {
  // A file, since a family may hand it to a library.
  const File& file = _files.emplace_back(File::in_memory(name));
  file.write(content);
  _corpus[input] = {file.reopening_path(), name, /*is_upload=*/true};
}

void Uploads::add(const std::string& input, std::shared_ptr<const records::Batch> table) {
  _corpus[input] = {.name = input, .is_upload = true, .rows = std::move(table)};
}

void check_for_calls(const Model& model) {
  const FamilySpec& family = model.recipe().family->spec;
  const std::vector<InputSpec>& inputs = family.inputs;
  for (const Settings::Entry& entry : model.settings().entries()) {
    if (!uploads_table(family) || entry.setting.scope != Scope::Files || !entry.origin.is_users()) continue;
    throw InputError(
        model.settings().locate(entry.setting.key) +
        ": has no effect here, where each request stands alone. Give it in a request's options.");
  }

  const Uploads none(model);
  const auto is_left_to_calls = [](const InputSpec& input) {
    return input.need == InputSpec::Need::Always && is_uploaded(input);
  };
  const std::unique_ptr<Predictor> predictor = model.task().predictor();
  if (std::ranges::count(inputs, InputSpec::Upload::Fixed, &InputSpec::upload) > 0 &&
      std::ranges::none_of(inputs, is_left_to_calls)) {
    predictor->open(none.corpus());
  }
}

}  // namespace zoo::api
