#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace zoo::tabular {

/// A sparse matrix with a row for each example: a category's one 1, or a text's tf-idf vector.
struct TokenRows {
  struct Entry {
    std::uint32_t token;
    float weight;
  };

  std::vector<Entry> entries;
  std::vector<std::size_t> starts{0};

  std::size_t size() const { return starts.size() - 1; }
  std::span<const Entry> operator[](std::size_t row) const {
    return std::span(entries).subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

struct TargetScores {
  std::vector<float> by_token;  ///< Fitted on all the rows, for new ones.
  std::vector<float> by_row;    ///< Each fitted without the row's own part, so none holds its own label.
};

/// Ridge regression of centred `labels` on the tokens. For a category that is its mean label, shrunk as if
/// `penalty` more rows had the overall mean. `parts` numbers each row's part from 0.
TargetScores fit_target_scores(const TokenRows& rows, std::size_t tokens, std::span<const float> labels,
                               std::span<const std::uint8_t> parts, double penalty);

}  // namespace zoo::tabular
