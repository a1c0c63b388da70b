#pragma once

#include "plugins/tabular/networks/network.h"

namespace zoo::tabular {

/// Both refer to `schema`.
std::shared_ptr<Network> make_linear(const Schema& schema, bool clips_numbers);
std::shared_ptr<Network> make_realmlp(const ModelSettings& model, const Schema& schema);

}  // namespace zoo::tabular
