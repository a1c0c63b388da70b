#pragma once

#include <functional>
#include <memory>

#include "plugins/tabular/encoder.h"
#include "plugins/tabular/setup.h"
#include "zoo/predictor.h"

namespace zoo::tabular {

/// From features [rows, features] on the CPU to so many values for each row.
using RowFunction = std::function<at::Tensor(const at::Tensor& features)>;

/// What predictors share, since indexing many categories takes longer than predicting a row.
struct RowEncoding {
  explicit RowEncoding(Setup given) : setup(std::move(given)), encoder(setup) {}
  RowEncoding(const RowEncoding&) = delete;
  RowEncoding& operator=(const RowEncoding&) = delete;

  Setup setup;
  RowEncoder encoder;
};

/// See TableTask for the two functions.
std::unique_ptr<Predictor> make_predictor(std::shared_ptr<const RowEncoding> encoding, RowFunction estimate,
                                          RowFunction importances);

}  // namespace zoo::tabular
