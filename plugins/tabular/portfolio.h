#pragma once

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

/// The candidates of tabular.auto, sized for the table and for `trainer.max_time`.
std::vector<zoo::Candidate> plan_portfolio(const Context& context, const Schema& schema, std::size_t rows);

}  // namespace zoo::tabular
