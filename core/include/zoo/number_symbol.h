#pragma once

#include <string>
#include <string_view>

namespace zoo {

/// What TableFormat::number takes off a cell: "%", a currency's sign or code as it is written, or nothing.
std::string number_symbol(std::string_view cell);

}  // namespace zoo
