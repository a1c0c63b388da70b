#include "zoo/column_names.h"

#include <cstddef>
#include <map>
#include <set>

#include "zoo/log.h"
#include "zoo/text.h"

namespace zoo {

void tell_apart(std::vector<std::string>& columns, const std::string& file) {
  std::set<std::string> taken(columns.begin(), columns.end());
  if (taken.size() == columns.size()) return;
  std::map<std::string, std::size_t> last_suffixes;
  std::vector<std::string> renamed;
  for (std::string& name : columns) {
    const auto [last, is_first] = last_suffixes.try_emplace(name, 0);
    if (is_first || name.empty()) continue;
    while (!taken.insert(name).second) name = cat(last->first, '.', ++last->second);
    renamed.push_back(quote(name));
  }
  if (renamed.empty()) return;
  warn(file, ": columns that repeat an earlier one's name are called ", join(renamed, ", ", 8), '.');
}

}  // namespace zoo
