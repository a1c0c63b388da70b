#pragma once

// Picking weights and layers by name. A pattern is a whole name or its first parts, and may hold * and ?.
// One that starts no name is looked for further in, so "queries" finds "layer0.attention.queries".

#include <set>
#include <string>
#include <vector>

#include "zoo/settings.h"

namespace zoo {

/// The names that any of the patterns matches.
std::set<std::string> match_names(const std::vector<std::string>& patterns,
                                  const std::vector<std::string>& names);

/// The same, but a pattern that matches none is an InputError about the setting `key`. `kind` says what the
/// names are of: "weight".
std::set<std::string> require_names(const std::vector<std::string>& patterns,
                                    const std::vector<std::string>& names, const char* key, const char* kind);

struct RateGroup {
  std::string pattern;
  double factor;  ///< Of `optimizer.lr`.
};

/// `optimizer.lr_groups`. Throws an InputError if that is malformed.
std::vector<RateGroup> rate_groups(const Settings& settings);

}  // namespace zoo
