#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "plugins/tabular/scan.h"
#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// Finds a category as written or, failing that, in another letter case or spelling of a number.
class Vocabulary {
 public:
  explicit Vocabulary(const std::vector<std::string>& categories);

  std::optional<std::size_t> find(std::string_view cell, const TableFormat& table) const;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };
  using Index = std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>>;

  Index _exact;
  Index _loose;
};

/// What encoding had to fill in or leave out.
struct Notes {
  Tally missing;
  Tally not_numeric;
  Tally unseen;
  Tally unlabelled;
  Tally unknown_label;

  void merge(const Notes& later);
  void report(const std::string& file) const;
};

/// Turns rows of text into the network's features. Its methods may be called from several threads.
class RowEncoder {
 public:
  /// Reusable memory for one thread.
  struct Buffers {
    Cells cells;
    std::vector<double> values;
    std::vector<float> scaled;
  };

  /// The schema must outlive it.
  explicit RowEncoder(const Schema& schema);

  /// What a Layout must want for `encode_target`: the features' columns, then the target.
  std::vector<std::string> labelled_columns() const;

  /// A category becomes its number from 1, and 0 if it is unknown.
  void encode(const Layout& layout, const Record& record, std::span<float> features, Buffers& buffers,
              Notes& notes) const;

  /// The class or standardised value of the row that `encode` has just split; nothing if it has no usable
  /// one.
  std::optional<float> encode_target(const Layout& layout, const Record& record, const Buffers& buffers,
                                     Notes& notes) const;

 private:
  /// Writes the column's features, for any cell, and returns the place after them.
  float* encode_cell(const Layout& layout, const Record& record, std::size_t index, const Buffers& buffers,
                     float* feature, Notes& notes) const;

  const Schema& _schema;
  std::vector<double> _centres;  // These three repeat the schema in a form that vectorises.
  std::vector<double> _factors;
  std::vector<char> _is_bare_number;
  std::vector<Vocabulary> _vocabularies;  // One per column.
  Vocabulary _classes;
};

}  // namespace zoo::tabular
