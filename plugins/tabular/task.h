#pragma once

#include <memory>

#include "plugins/tabular/schema.h"

namespace zoo::tabular {

std::unique_ptr<Task> make_task(const Context& context, Schema schema);
std::unique_ptr<Task> make_blend(const Context& context, Schema schema, std::vector<Member> members);

}  // namespace zoo::tabular
