#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "plugins/tabular/cells/dates.h"
#include "plugins/tabular/cells/notation.h"
#include "zoo/family.h"
#include "zoo/table_reader.h"

namespace zoo::tabular {

struct Calibration;

/// How a column's cells were spread in a sample of the training rows.
struct Distribution {
  std::int64_t rows = 0;       ///< Of that sample. 0 if nothing is known, as in a model of 0.1.0.
  double missing = 0;          ///< A share of those.
  std::vector<double> values;  ///< Rising numbers, or the commonest categories' numbers from 1.
  std::vector<double> shares;  ///< Theirs of the cells that are not missing. None if they are quantiles.

  double share(std::size_t index) const {
    return shares.empty() ? 1 / static_cast<double>(values.size()) : shares.at(index);
  }
};

/// How one column's cells become numbers.
struct Column {
  std::string name;
  std::vector<std::string> categories;  ///< As written. Empty for numbers and free text.
  double centre = 0;
  double scale = 1;
  bool flags_missing = false;  ///< One more feature says whether the cell was empty.
  std::vector<double>
      edges;  ///< If any, one more feature is the bin that the number falls in, as a category.

  std::vector<double> knots;  ///< If any, the number is given as its place among them, for an embedding.
  std::int64_t width = 0;     ///< Of a category's embedding, in place of `model.cat_emb_dim`.

  std::string unit;                ///< May follow each number.
  bool is_flag = false;            ///< It held only 0 and 1, so yes and no mean those.
  DatePart part = DatePart::None;  ///< A file's column of dates is one of these for each part.
  DateOrder date_order = DateOrder::Unknown;
  Notation notation;
  Distribution distribution;  ///< Only one of a date's parts has it.

  /// Of free text. A cell's features are its n-grams' numbers from 1, and zeros in the remaining `slots`.
  std::vector<std::string> ngrams;
  std::vector<float> rarities;  ///< Their inverse document frequencies.
  std::size_t slots = 0;

  /// Its name, with any part of a date.
  std::string title() const;
  /// Whether its cells are needed as text, even where they look like numbers.
  bool is_as_written() const { return !is_numeric() || part != DatePart::None || notation.is_percent(); }
  bool is_categorical() const { return !categories.empty(); }
  bool is_free_text() const { return !ngrams.empty(); }
  bool is_numeric() const { return !is_categorical() && !is_free_text(); }
  std::size_t feature_count() const {
    return is_free_text() ? slots : 1 + (flags_missing ? 1 : 0) + (edges.empty() ? 0 : 1);
  }
};

struct Target {
  std::string name;
  std::vector<std::string> classes;  ///< As written, in order. Empty in regression.
  double centre = 0;
  double scale = 1;
  std::vector<double> typical;  ///< The classes' shares, or the mean or quantile: the trivial baseline.
  std::string unit;
  std::size_t positive = 1;  ///< Of two classes, the one that f1 is about.
  Notation notation;
  bool is_text = false;       ///< Its file said so, so a class such as 1 is no number.
  bool has_log_link = false;  ///< See Loss.
  double least = 0;           ///< In training.

  bool has_positive_first() const { return classes.size() == 2 && positive == 0; }
  bool has_classes() const { return !classes.empty(); }
  /// Of the network's outputs.
  std::int64_t width() const { return has_classes() ? std::ssize(classes) : 1; }
};

/// All that a model learnt of its table before training: the asset schema.json.
struct Schema {
  std::vector<Column> columns;
  std::vector<Target> targets;  ///< None in pretraining. Either all have classes, or none.
  bool is_imported = false;     ///< Its columns are known by position, and its numbers are not clipped.
  /// False for a model of 0.1.0, whose run must go on with the rows that it began with: totals are among
  /// them, text among numbers is missing, and unknown labels are skipped.
  bool is_strict = false;
  /// Learnt after training, and so an asset of its own. Null until the run has finished.
  std::shared_ptr<const Calibration> calibration;

  bool has_classes() const { return !targets.empty() && targets[0].has_classes(); }
  std::vector<std::string> target_names() const;
  std::size_t feature_count() const;
  std::int64_t output_count() const;
  /// Those of a network that knows nothing of the row.
  std::vector<double> typical_outputs() const;
  std::vector<std::string> column_names() const;

  Assets to_assets() const;
  static Schema from_assets(const Assets& assets);
};

/// The positions in `names` that `pattern` stands for: that name, in any letter case, or else its * pattern.
std::vector<std::size_t> match_columns(const std::vector<std::string>& names, const std::string& pattern);

/// The columns of each of `model.grouped_features`. Throws an InputError for an unknown or repeated one.
std::vector<std::vector<std::size_t>> column_groups(const std::vector<std::string>& wanted,
                                                    const std::string& place,
                                                    const std::vector<std::string>& names);

/// "no column is named 'x'. Did you mean...", for a pattern that matched nothing.
std::string no_such_column(const std::vector<std::string>& names, const std::string& pattern);

}  // namespace zoo::tabular
