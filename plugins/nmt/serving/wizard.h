#pragma once

#include <nlohmann/json.hpp>

#include "zoo/route.h"

namespace zoo::nmt {

/// nmt-wizard's POST /translate. `body` has the key "src".
Query read_wizard_request(const nlohmann::json& body);

/// The settings among a request's "options".
Fields settings_in(const nlohmann::json& body);

}  // namespace zoo::nmt
