#pragma once

#include "plugins/tabular/profile.h"

namespace zoo::tabular {

/// Whether a column of numbers only numbers or names its rows. Under a name that says so, it is enough that
/// they differ; under any other but a measure's, they must differ more than chance allows.
bool numbers_its_rows(const std::string& name, const Profile& profile, bool is_only_column);

/// Whether a column is surely ids or free text, given only its `first` values. Dates and quantities may all
/// differ too.
bool is_free_text(const Profile& profile, const Counts& first, const TableFormat& table);

/// The commonest currency, or % if most numbers have that. `values` is needed only if any has a symbol.
Notation find_notation(const Column& column, const Profile& profile, const Counts& values,
                       const RowFormat& table);

/// What a column holds whose cells are not all plain numbers.
struct Kind {
  bool is_numeric = false;
  std::string unit;
  std::vector<DatePart> parts;  ///< If any, it holds dates or times.
  DateOrder date_order = DateOrder::Unknown;
};

/// Throws an InputError for dates whose day and month cannot be told apart.
Kind kind_of(const std::string& name, const Profile& profile, const Counts& values, const RowFormat& table);

}  // namespace zoo::tabular
