#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace zoo::tabular {

/// Yes and no, as `fold` spells them.
inline constexpr auto truth_words =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"1", "0"},
                                                                  {"1.0", "0.0"},
                                                                  {"1,0", "0,0"},
                                                                  {"1.00", "0.00"},
                                                                  {"true", "false"},
                                                                  {"t", "f"},
                                                                  {"yes", "no"},
                                                                  {"y", "n"},
                                                                  {"on", "off"},
                                                                  {"wahr", "falsch"},
                                                                  {"ja", "nein"},
                                                                  {"vrai", "faux"},
                                                                  {"oui", "non"},
                                                                  {"verdadero", "falso"},
                                                                  {"sí", "no"}});

}  // namespace zoo::tabular
