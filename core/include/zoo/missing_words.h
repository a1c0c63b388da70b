#pragma once

#include <array>
#include <string_view>

namespace zoo {

/// The cells that TableFormat::number takes as missing, in any letter case.
inline constexpr auto missing_words = std::to_array<std::string_view>(
    {"",        "?",       "??",      "-",         "--",      "---",           ".",
     "..",      "...",     "na",      "n/a",       "n.a.",    "n.a",           "n/d",
     "n.d.",    "k.a.",    "nan",     "nat",       "null",    "(null)",        "none",
     "nil",     "missing", "unknown", "undefined", "(blank)", "not available", "not applicable",
     "no data", "<na>",    "#n/a",    "#na",       "#nv",     "#div/0!",       "#value!",
     "#num!",   "#ref!",   "#null!",  "#name?",    "\\n",     "0000-00-00",    "0000-00-00 00:00:00",
     "\u2013",  "\u2014",  "\u2026"});

}  // namespace zoo
