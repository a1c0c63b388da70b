#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/tabular/encoder.h"

namespace zoo::tabular {

/// A column of the user's file. It may be several of a schema's: a date's parts, or one for each member of an
/// ensemble.
struct SourceColumn {
  struct Features {
    std::size_t first;
    std::size_t count;
  };

  std::string name;
  std::vector<Features> features;
  std::size_t leading = 0;  ///< The schema's column that says most of a cell. It has the Distribution.
  std::size_t leading_feature = 0;
};

std::vector<SourceColumn> source_columns(const Schema& schema);

/// RowEncoder::encode, which also gives each source column's value: its number, or its category's number from
/// 1. An unknown category and free text are 0, and a missing cell is NaN.
void encode_with_values(const Schema& schema, std::span<const SourceColumn> sources,
                        const RowEncoder& encoder, const Layout& layout, const Record& record,
                        std::span<float> features, RowEncoder::Buffers& buffers, Notes& notes,
                        std::span<double> values);

}  // namespace zoo::tabular
