#include "plugins/tabular/target.h"

#include <algorithm>
#include <array>

#include "plugins/tabular/settings.h"

namespace zoo::tabular {
namespace {

constexpr std::int64_t max_classes = 10'000;

struct Class {
  std::string label;
  double order = 0;
  std::int64_t rows = 0;
};

/// Labels that are neither numbers nor True and False, beside which Python writes None for no value.
bool has_words(const std::vector<std::string>& labels, const TableFormat& table) {
  return std::ranges::any_of(labels, [&](const std::string& label) {
    return table.number(label).kind == NumericCell::Kind::Text && fold(label) != "true" &&
           fold(label) != "false";
  });
}

/// NA, null or a dash may be either. They are a class if they are as common as one, and not beside yes and
/// no.
bool is_common_enough(const std::string& label, double share, const std::vector<std::string>& others,
                      const TableFormat& table) {
  constexpr auto doubtful =
      std::to_array<std::string_view>({"na", "n/a", "n.a.", "null", "-", "--", ".", "\u2013"});
  return share >= 0.02 && std::ranges::count(doubtful, fold(label)) > 0 && !table.is_named_missing(label) &&
         has_words(others, table) &&
         !std::ranges::all_of(others, [](const std::string& other) { return truth_of(other).has_value(); });
}

/// Sorted: numbers by value, and text by its bytes.
std::vector<Class> find_classes(const std::string& name, const Profile& target, const Counts& labels,
                                const TableFormat& table) {
  std::vector<std::string> plain;
  for (const auto& [label, rows] : labels) {
    if (table.number(label).kind != NumericCell::Kind::Missing) plain.push_back(label);
  }
  const bool is_numeric =
      std::ranges::all_of(plain, [&](const std::string& label) { return table.number(label).is_usable(); });
  std::vector<Class> classes;
  for (const auto& [label, rows] : labels) {
    const NumericCell cell = table.number(label);
    const double share = static_cast<double>(rows) / static_cast<double>(target.rows());
    if (is_missing_label(label, plain, table) && !is_common_enough(label, share, plain, table)) continue;
    if (cell.kind == NumericCell::Kind::Missing) {
      inform(quote(label), " is a class of ", quote(name),
             ". If it stands for no label, list it in data.missing.");
    }
    classes.push_back({label, is_numeric ? cell.value : 0, rows});
  }
  std::ranges::stable_sort(classes, {}, &Class::order);
  return classes;
}

void check_classes(const std::string& name, const std::vector<Class>& classes, const Profile& target) {
  const auto count = std::ssize(classes);
  if (count > max_classes || (count > 100 && 2 * count > target.rows())) {
    throw InputError(cat("data.target: ", quote(name), " has ", count > max_classes ? "over " : "",
                         count_of(std::min(count, max_classes), "different value"), " in ",
                         count_of(target.rows(), "row"), ", too many for classes. Is it the right column?",
                         target.texts > 0 ? " It is not numeric because of " + target.first_text + '.' : ""));
  }
  if (count < 2) {
    throw InputError(cat("data.target: ", quote(name),
                         " has fewer than two different labels, so there is nothing to learn."));
  }
}

void log_positive(const Settings& settings, const Target& target, const TableFormat& table) {
  std::size_t positive = target.positive;
  for (const std::string& label : read_settings<TableSettings>(settings).positive_labels) {
    positive = CategoryIndex(target.classes).find_label(label, table).value_or(positive);
  }
  inform("The positive class, which f1 is about, is ", quote(target.classes[positive]), " (data.positive).");
}

}  // namespace

std::optional<bool> asked_for_classification(const Context& context) {
  const std::optional<bool> asked = read_settings<ColumnSettings>(context.settings).is_classification;
  if (context.loss == nullptr) return asked;
  const bool is_for_classes = context.loss->kind == Loss::Kind::Classification;
  if (asked.value_or(is_for_classes) == is_for_classes) return is_for_classes;
  throw InputError(cat(context.settings.locate("trainer.loss"), ": ", context.loss->name,
                       " is not a loss for ", is_for_classes ? "regression" : "classification",
                       " (data.task)."));
}

bool is_classification(const Context& context, const Profile& target, const Target* inherited) {
  if (const std::optional<bool> asked = asked_for_classification(context)) return *asked;
  if (inherited != nullptr) return inherited->has_classes();
  if (100 * target.codes >= target.numbers && target.codes > 0 && target.is_whole) return true;
  const auto distinct = std::ssize(target.distinct);
  const bool has_few_whole =
      target.is_whole && target.distinct.size() <= Profile::few && 2 * distinct <= target.numbers;
  return !target.is_mostly_numeric() || (target.unusable == 0 && (distinct == 2 || has_few_whole));
}

bool is_missing_label(std::string_view label, const std::vector<std::string>& classes,
                      const TableFormat& table) {
  if (table.number(label).kind != NumericCell::Kind::Missing) return false;
  if (label.empty() || table.is_named_missing(label) || !has_words(classes, table)) return true;
  constexpr auto words =
      std::to_array<std::string_view>({"none", "nil", "missing", "unknown", "undefined", "not available",
                                       "not applicable", "no data", "nat"});
  const auto is_initials = [](const std::string& other) {
    return other.size() >= 2 && other.size() <= 5 && !truth_of(other) &&
           std::ranges::all_of(other, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  return label == "NaT" || (std::ranges::count(words, fold(label)) == 0 &&
                            (label != "NA" || !std::ranges::all_of(classes, is_initials)));
}

Target fit_classes(const Settings& settings, const std::string& name, const Profile& profile,
                   const Counts& labels, const TableFormat& table, const Target* inherited) {
  const std::vector<Class> classes = find_classes(name, profile, labels, table);
  check_classes(name, classes, profile);
  Target fitted{name};
  const CategoryIndex known(inherited != nullptr ? inherited->classes : std::vector<std::string>());
  if (inherited != nullptr && std::ranges::all_of(classes, [&](const Class& one) {
        return known.find_label(one.label, table).has_value();
      })) {
    fitted.classes = inherited->classes;
  } else {
    for (const Class& one : classes) fitted.classes.push_back(one.label);
  }

  const CategoryIndex vocabulary(fitted.classes);
  double rows = 0;
  for (const Class& one : classes) rows += static_cast<double>(one.rows);
  fitted.typical.resize(fitted.classes.size());
  std::vector<std::string> shown;
  for (const Class& one : classes) {
    fitted.typical[vocabulary.find_label(one.label, table).value_or(0)] +=
        static_cast<double>(one.rows) / rows;
    shown.push_back(cat(quote(one.label), " (", with_commas(one.rows), ')'));
  }
  inform("Task: classification of ", quote(name), " into ", classes.size(),
         " classes: ", join(shown, ", ", 10));
  if (fitted.width() == 2) {
    fitted.positive = fitted.typical[0] < fitted.typical[1] ? 0 : 1;
    log_positive(settings, fitted, table);
  }
  return fitted;
}

Target fit_regression(const Column& column, const Profile& profile, const Target* inherited,
                      const Loss* loss) {
  const std::string name = quote(column.name);
  if (profile.texts > 0) {
    throw InputError(cat("data.target: regression needs numbers, but ", name, " holds ", profile.first_text,
                         ". Correct it or leave it empty. For classes, set --data.task classification and no "
                         "regression loss."));
  }
  if (profile.distinct.size() < 2 && profile.unusable == 0) {
    throw InputError(
        cat("data.target: ", name, " has fewer than two different values, so there is nothing to learn."));
  }
  if (loss != nullptr && loss->has_log_link && profile.least < 0) {
    throw InputError(cat("trainer.loss: ", loss->name, " is for targets of 0 or more, and ", name,
                         " goes down to ", profile.least, '.'));
  }
  inform("Task: regression of ", name, ", from ", profile.least, " to ", profile.greatest, " with mean ",
         profile.mean);
  const bool is_quantile = loss != nullptr && loss->name == "quantile";
  const bool keeps_scale = inherited != nullptr && !inherited->has_classes();
  return {.name = column.name,
          .centre = keeps_scale ? inherited->centre : profile.mean,
          .scale = keeps_scale ? inherited->scale : std::max(profile.deviation(), 1e-300),
          .typical = {is_quantile ? profile.quantile(loss->parameter) : profile.mean},
          .unit = column.unit,
          .notation = column.notation,
          .has_log_link = loss != nullptr && loss->has_log_link,
          .least = profile.least};
}

}  // namespace zoo::tabular
