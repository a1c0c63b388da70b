#include "tools/zoo/list.h"

#include <fnmatch.h>

#include "core/base/format.h"
#include "zoo/log.h"

namespace zoo::cli {

int print_listing(const Arguments& arguments, std::vector<ListedModel> models) {
  arguments.require_words(0, 1);
  if (models.empty()) inform("No model is registered. 'zoo plugins' shows what was found.");
  if (!arguments.plain.empty() && !models.empty()) {
    const std::string& pattern = arguments.plain[0];
    std::vector<std::string> names;
    std::erase_if(models, [&](const ListedModel& model) {
      names.push_back(model.name);
      return fnmatch(cat('*', pattern, '*').c_str(), model.name.c_str(), FNM_CASEFOLD) != 0;
    });
    if (models.empty()) inform("No model matches ", quote(pattern), '.', did_you_mean(pattern, names));
  }

  std::vector<std::vector<std::string>> rows{{"NAME", "FAMILY", "PLUGIN", "SUMMARY"}};
  for (const ListedModel& model : models) {
    rows.push_back({model.name, model.family, model.plugin, printable(model.summary)});
  }
  if (arguments.has("json")) {
    print(to_text(models, 2));
  } else if (!models.empty()) {
    print(format_table(rows));
  }
  return 0;
}

}  // namespace zoo::cli
