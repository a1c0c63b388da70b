#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/tabular/cells/ngrams.h"
#include "plugins/tabular/cells/spelling.h"
#include "plugins/tabular/setup.h"
#include "plugins/tabular/table/layout.h"

namespace zoo::tabular {

/// What encoding had to fill in or leave out.
struct Notes {
  Tally missing;
  Tally unseen;
  Tally unlabelled;
  Tally unknown_label;
  Tally totals;
  Tally ungrouped;
  Tally long_texts;

  void merge(const Notes& later);
  void report(const std::string& file) const;
};

/// A number's place among rising knots: 2.5 is half-way from the third to the fourth. Beyond the ends it goes
/// on for at most one bin.
float place_among(const std::vector<double>& knots, double value);

/// Turns rows of text into the network's features. Its methods may be called from several threads.
class RowEncoder {
 public:
  /// Reusable memory for one thread.
  struct Buffers {
    Cells cells;
    std::vector<double> values;
    std::vector<float> scaled;
  };

  static constexpr float unknown_label = -1;

  /// It refers to `setup`.
  explicit RowEncoder(const Setup& setup);

  /// What a Layout must want for `encode_targets`: the features' columns, then the targets.
  std::vector<std::string> labelled_columns() const;

  /// Cuts a row into `buffers`. The methods below are for that row.
  void split(const Layout& layout, const Record& record, Buffers& buffers) const;

  /// A category becomes its number from 1, and 0 if it is unknown.
  void encode(const Layout& layout, const Record& record, std::span<float> features, Buffers& buffers,
              Notes& notes) const;
  /// Each target's class, which may be `unknown_label`, or its standardised value. False if one is missing.
  bool encode_targets(const Layout& layout, const Record& record, const Buffers& buffers,
                      std::span<float> targets, Notes& notes) const;
  /// Appends those of the schema's columns, standardised but otherwise as they are.
  void add_exposures(const Buffers& buffers, std::span<const std::size_t> columns,
                     std::vector<float>& exposures) const;

 private:
  /// Writes the column's features, for any cell, and returns the place after them.
  float* encode_cell(const Layout& layout, const Record& record, std::size_t index, Buffers& buffers,
                     float* feature, Notes& notes) const;
  std::optional<float> encode_target(const Layout& layout, const Record& record, std::size_t index,
                                     std::string_view cell, Notes& notes) const;

  const Schema& _schema;
  std::vector<double> _centres;  // These three repeat the schema in a form that vectorises.
  std::vector<double> _factors;
  std::vector<char> _is_bare_number;
  std::vector<CategoryIndex> _vocabularies;  // One per column.
  std::vector<NgramIndex> _ngrams;           // Likewise.
  std::vector<CategoryIndex> _classes;       // One per target.
  std::vector<char> _is_repeated;            // For each member of an ensemble, or each part of a date.
  bool _are_all_bare = false;
  float _squeeze;
  bool _is_strict;
};

}  // namespace zoo::tabular
