#pragma once

#include "zoo/family.h"

namespace zoo::variant {

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets);

}  // namespace zoo::variant
