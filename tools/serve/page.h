#pragma once

#include <string_view>

namespace zoo::serve {

/// The page at /, which learns of the model from /health and /v1/models, and asks /predict.
extern const std::string_view trial_page;

}  // namespace zoo::serve
