#include "tools/report/card.h"

#include "tools/zoo/engine.h"
#include "zoo/atomic_file.h"
#include "zoo/log.h"

namespace zoo::cli {

int run_card(const Arguments& arguments, api::Runtime& runtime) {
  arguments.require_words(1, 1);
  const api::Description model = api::describe_model(runtime, {arguments.plain[0]});
  const std::string name = arguments.value("name").value_or(model.recipe.name);
  const std::string output = arguments.value("output").value_or("-");
  // People write in their cards.
  if (output != "/dev/stdout" && fs::is_regular_file(output) && !fs::is_empty(output) &&
      !arguments.has("overwrite")) {
    throw InputError(output + " exists. Add --overwrite to replace it.");
  }
  replace_file(output, report::write_card(name, model, runtime.catalogue().whole_listing()));
  if (output != "-") inform("Wrote ", output);
  return 0;
}

}  // namespace zoo::cli
