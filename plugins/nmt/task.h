#pragma once

#include "zoo/family.h"

namespace zoo::nmt {

std::unique_ptr<Task> make_task(const Context& context, const Assets& assets);

}  // namespace zoo::nmt
