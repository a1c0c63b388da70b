#include "tools/zoo/list.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/base/format.h"
#include "registry/inventory.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

constexpr std::size_t most_languages_shown = 4;

class ListFilter {
 public:
  explicit ListFilter(const Arguments& arguments) : _arguments(arguments) {
    for (const std::string& state : wanted("state")) {
      if (std::ranges::count(listed_states, state) > 0) continue;
      throw InputError(cat("--state: expected one of ", join(listed_states), "; found ", quote(state), '.',
                           did_you_mean(state, listed_states)));
    }
  }

  bool has_name(const InventoryItem& item) const {
    return _arguments.plain.empty() ||
           fnmatch(cat('*', _arguments.plain[0], '*').c_str(), item.name.c_str(), FNM_CASEFOLD) == 0;
  }

  bool keeps(const InventoryItem& item) const {
    const auto any = [&](const char* option, const auto& holds) {
      return !_arguments.has(option) || std::ranges::any_of(wanted(option), holds);
    };
    const auto knows = [&](const std::string& code) {
      return std::ranges::count(item.terms.languages, code, fold) > 0;
    };
    return has_name(item) && std::ranges::all_of(wanted("language"), knows) &&
           any("state",
               [&](const std::string& state) {
                 return state == name_of(item.state) || state == item.weights;
               }) &&
           any("task",
               [&](const std::string& task) {
                 return task == item.family || fold(item.task).find(task) != std::string::npos;
               }) &&
           any("licence",
               [&](const std::string& licence) { return fold(item.terms.licence).starts_with(licence); });
  }

 private:
  std::vector<std::string> wanted(const char* option) const {
    if (!_arguments.has(option)) return {};
    std::vector<std::string> values = split(join(_arguments.values(option), ","), ',');
    for (std::string& value : values) value = fold(trim(value));
    return values;
  }

  const Arguments& _arguments;
};

std::string listing_text(std::vector<InventoryItem> items) {
  std::ranges::stable_sort(items, {}, &InventoryItem::state);
  std::vector<std::vector<std::string>> rows{
      {"NAME", "STATE", "SIZE", "TASK", "LANGUAGES", "LICENCE", "SUMMARY"}};
  for (const InventoryItem& item : items) {
    const std::vector<std::string>& languages = item.terms.languages;
    std::vector<std::string>& row = rows.emplace_back(std::vector<std::string>{
        item.name, name_of(item.state), item.bytes > 0 ? format_bytes(static_cast<double>(item.bytes)) : "",
        item.task,
        languages.size() > most_languages_shown ? cat(languages[0], '+', languages.size() - 1)
                                                : join(languages, ","),
        item.terms.licence, item.problem.empty() ? item.summary : item.problem});
    for (std::string& cell : row) cell = cell.empty() ? "-" : printable(cell);
  }
  return format_table(rows);
}

}  // namespace

int print_listing(const Arguments& arguments, const Listing& listing) {
  arguments.require_words(0, 1);
  const ListFilter filter(arguments);
  std::vector<InventoryItem> items = take_inventory(listing);
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const InventoryItem& item : items) names.push_back(item.name);
  const bool has_name =
      std::ranges::any_of(items, [&](const InventoryItem& item) { return filter.has_name(item); });
  std::erase_if(items, [&](const InventoryItem& item) { return !filter.keeps(item); });

  if (names.empty()) {
    inform("No model is registered. 'zoo plugins' shows what was found.");
  } else if (!has_name) {
    inform("No model matches ", quote(arguments.plain[0]), '.', did_you_mean(arguments.plain[0], names));
  } else if (items.empty()) {
    inform("No model passes these filters.",
           arguments.has("language") ? " A language is a code, such as de." : "");
  }
  if (arguments.has("json")) {
    print(to_text(items, 2));
  } else if (!items.empty()) {
    print(listing_text(items));
  }
  return 0;
}

}  // namespace zoo::cli
